package recording_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/curve"
	"github.com/ttlsim/ttlsim/sim/recording"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

var update = flag.Bool("update", false, "rewrite the table in docs/accuracy.md")

// load returns a recorded scenario, on that server, and its recordings.
func load(name, server string) (*model.Scenario, []*recording.Recording) {
	doc := simtest.Must(model.Read(name, bytes.NewReader(simtest.Must(os.ReadFile(filepath.Join("testdata", name, "scenario.yaml"))))))
	var recordings []*recording.Recording
	for _, path := range simtest.Must(filepath.Glob(filepath.Join("testdata", name, server+".run*.csv"))) {
		recordings = append(recordings, simtest.Must(recording.Read(path, bytes.NewReader(simtest.Must(os.ReadFile(path))))))
	}
	return simtest.Must(simtest.Must(doc.With("", "server="+server)).Scenario()), recordings
}

func recordedOn(name, server string) bool {
	_, err := os.Stat(filepath.Join("testdata", name, server+".run1.csv"))
	return err == nil
}

// emptyAfter returns the time of the first sample at which DBSIZE is 0.
func emptyAfter(column func(string) []float64) float64 {
	if i := slices.Index(column("dbsize"), 0); i >= 0 {
		return column("time_s")[i]
	}
	return math.Inf(1)
}

// judge holds one scenario on one server to its recordings. It returns its cell of the accuracy
// table, and the usual estimate's error in used_memory beside ttlsim's.
func judge(t *testing.T, name, server string) (cell string, usual, ours float64) {
	s, recordings := load(name, server)
	for _, r := range recordings {
		if err := r.Fits(s); err != nil {
			t.Fatal(err)
		}
	}
	result, comparison, err := recording.Validate(t.Context(), s, recordings, sim.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	empty := emptyAfter(func(name string) []float64 { return sim.Column(result.Samples.Mean, name) })
	worst, verdict := 0.0, recording.WithinTolerance
	for _, e := range comparison {
		if worst, verdict = max(worst, e.Error), max(verdict, e.Verdict); e.Column == "used_memory" {
			ours = e.Error
		}
	}
	// Two cases are bound by CPU from start to end, and are judged by when they finish.
	switch real := emptyAfter(recordings[0].Column); {
	case name == "mass":
		if empty > 3 {
			t.Errorf("keys are left 2 s after the deadline")
		}
		return fmt.Sprintf("%g s / %g s", empty, real), 0, 0
	case name == "fields" && server == "valkey-9.1":
		const deadline = 2
		if ratio := (empty - deadline) / (real - deadline); ratio < 0.5 || ratio > 2 {
			t.Errorf("empty at %g s, and the real server at %g s", empty, real)
		}
		return fmt.Sprintf("%g s / %g s", empty, real), 0, 0
	case verdict == recording.Mismatch || verdict == recording.WithinCPUSpeed && !strings.HasPrefix(name, "random-"):
		t.Errorf("%+v", comparison)
	}
	if result.Limit == nil {
		usual = recording.UsualError(result, recordings)
	}
	return fmt.Sprintf("%.1f%s", 100*worst, [...]string{"", " c", " s", " MISMATCH"}[verdict]), usual, ours
}

func TestSimulationsMatchTheRecordings(t *testing.T) {
	servers := slices.DeleteFunc(profile.Names(), func(name string) bool { return name == "redis-8.12" })
	table := "| Scenario | " + strings.Join(servers, " | ") + " | Memory: ttlsim | Memory: usual estimate |\n|---" + strings.Repeat("|--:", len(servers)+2) + "|\n"
	for _, path := range simtest.Must(filepath.Glob("testdata/*/scenario.yaml")) {
		name := filepath.Base(filepath.Dir(path))
		cells, usual, ours := make([]string, len(servers)), 0.0, 0.0
		for i, server := range servers {
			if recordedOn(name, server) {
				t.Run(name+"/"+server, func(t *testing.T) {
					cell, u, o := judge(t, name, server)
					cells[i], usual, ours = cell, max(usual, u), max(ours, o)
				})
			}
		}
		percent := func(share float64) string { return strings.TrimPrefix(fmt.Sprintf("%.1f", 100*share), "0.0") }
		table += "| " + strings.Join(append(append([]string{name}, cells...), percent(ours), percent(usual)), " | ") + " |\n"
	}
	if *update {
		const page = "../../docs/accuracy.md"
		text := regexp.MustCompile(`(?m)^\| Scenario \| redis.*\n(\|.*\n)*`).ReplaceAllLiteral(simtest.Must(os.ReadFile(page)), []byte(table))
		simtest.Must(0, os.WriteFile(page, text, 0o666))
	}
}

func TestAWrongProfileDoesNotMatch(t *testing.T) {
	_, recordings := load("steady", "redis-5.0")
	s, _ := load("steady", "redis-7.4")
	if _, comparison, err := recording.Validate(t.Context(), s, recordings, sim.Options{}); err != nil || comparison.Matches() {
		t.Error("Redis 7.4's sweep matches a recording of Redis 5's sampling", err)
	}
}

// The recorded cohorts lapse at 1 s. A real run is one draw, so it is allowed three standard
// deviations: the sweep's pace varies by about 1/sqrt(ticks), and the cohort's count binomially.
func TestCurvesAgreeWithTheRecordedFractions(t *testing.T) {
	for _, server := range []string{"redis-5.0", "redis-7.4", "valkey-9.1"} {
		for _, percent := range []int{1, 5, 10, 15, 20, 30, 50} {
			name := fmt.Sprintf("fraction-%02d", percent)
			if !recordedOn(name, server) {
				continue
			}
			s, recordings := load(name, server)
			times, expired := recordings[0].Column("time_s"), recordings[0].Column("expired_keys")
			cohort, last := 1000*float64(percent), len(times)-1
			curves := []curve.Curve{{Scenario: simtest.Must(simtest.Must(simtest.Must(curve.Document(profile.String, 32, 1)).With("", "server="+server)).Scenario())}}
			simtest.Must(0, curve.Run(t.Context(), curves, curve.Spec{Keys: 100_000, After: s.Duration - time.Second, Fractions: []float64{cohort / 1e5}}, sim.Options{Seed: 1, Runs: 10}))
			point := curves[0].Points[0]
			share := expired[last] / cohort
			if noise := 3 * share * math.Sqrt(1/expired[last]+1/(10*times[last])); math.Abs(point.After.Mean.ReclaimedShare-share) > noise {
				t.Errorf("%s on %s: %.3f reclaimed, and %.3f on the real server", name, server, point.After.Mean.ReclaimedShare, share)
			}
			if half := slices.IndexFunc(expired, func(n float64) bool { return n >= cohort/2 }); half > 0 {
				median := times[half] - 1 - s.Sample.Seconds()/2
				if noise := 3*median/math.Sqrt(10*median) + s.Sample.Seconds(); math.Abs(point.Latency.P50.Seconds-median) > noise {
					t.Errorf("%s on %s: median %.1f s, and %.1f s on the real server", name, server, point.Latency.P50.Seconds, median)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("A title\r\ntime_s,dbsize\r\n0,1\r\n\r\n1,\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := recording.Read("fuzz", strings.NewReader(text))
		if _, explained := errors.AsType[*model.InputError](err); err != nil && !explained {
			t.Fatal(err)
		}
		if err == nil && len(r.Column("time_s")) != len(r.Rows) {
			t.Fatal("a row has no time")
		}
	})
}
