package recording_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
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

// load returns a recorded scenario, on that server, and its recordings. A scenario that was recorded
// with the machine's costs has a file for each server.
func load(name, server string, sets ...string) (*model.Scenario, []*recording.Recording) {
	text, err := os.ReadFile(filepath.Join("testdata", name, server+".yaml"))
	if err != nil {
		text = simtest.Must(os.ReadFile(filepath.Join("testdata", name, "scenario.yaml")))
	}
	doc := simtest.Must(model.Read(name, bytes.NewReader(text)))
	var recordings []*recording.Recording
	for _, path := range simtest.Must(filepath.Glob(filepath.Join("testdata", name, server+".run*.csv"))) {
		recordings = append(recordings, simtest.Must(recording.Read(path, bytes.NewReader(simtest.Must(os.ReadFile(path))))))
	}
	return simtest.Must(simtest.Must(doc.With("", append([]string{"server=" + server}, sets...)...)).Scenario()), recordings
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

// judged is how one scenario fared on one server.
type judged struct {
	cell        string  // of the accuracy table
	usual, ours float64 // the errors in used_memory of the usual estimate and of ttlsim
}

// untimedDrains are bound by CPU from a deadline, in seconds, until they are empty, and were recorded
// on a machine whose costs are not known. The ordinary rule can only call them inconclusive.
var untimedDrains = map[string]float64{"mass": 1, "fields/valkey-9.1": 2}

// knownMisses fail the rule, and docs/accuracy.md says so. The table there pins their size.
var knownMisses = []string{"fields-timed/valkey-9.1", "fork-cohort/valkey-9.1", "mass-timed/redis-7.4", "random-3-eviction/redis-6.2", "random-9-cpu-bound/redis-6.2"}

// drainError returns how many times longer or shorter than the real one a simulated drain took.
func drainError(deadline float64, result *sim.Result, recordings []*recording.Recording) (simulated, real, factor float64) {
	for _, samples := range result.EachRun {
		simulated += emptyAfter(func(name string) []float64 { return sim.Column(samples, name) }) / float64(len(result.EachRun))
	}
	for _, r := range recordings {
		real += emptyAfter(r.Column) / float64(len(recordings))
	}
	ratio := (simulated - deadline) / (real - deadline)
	return simulated, real, max(ratio, 1/ratio)
}

// judge holds one scenario on one server to its recordings.
func judge(t *testing.T, name, server string) (j judged) {
	s, recordings := load(name, server)
	for _, r := range recordings {
		simtest.Must(0, r.Fits(s))
	}
	result, comparison, err := recording.Validate(t.Context(), s, recordings, recording.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if deadline := max(untimedDrains[name], untimedDrains[name+"/"+server]); deadline > 0 {
		simulated, real, factor := drainError(deadline, result, recordings)
		if !(factor <= 2) || comparison.Verdict() == recording.Mismatch {
			t.Errorf("empty at %.2f s, and the real server at %.2f s: %+v", simulated, real, comparison)
		}
		return judged{cell: fmt.Sprintf("%.2f s / %.2f s", simulated, real)}
	}
	if published := slices.Contains(knownMisses, name+"/"+server); comparison.Matches() == published {
		t.Errorf("%+v; published as a miss: %v", comparison, published)
	}
	worst := 0.0
	for _, e := range comparison {
		if worst = max(worst, e.Error); e.Column == "used_memory" {
			j.ours = e.Error
		}
	}
	if result.Limit == nil {
		j.usual = recording.UsualError(result, recordings)
	}
	j.cell = fmt.Sprintf("%.1f%s", 100*worst, [...]string{"", " c", " ?", " ?", " MISMATCH"}[comparison.Verdict()])
	return j
}

var all = flag.Bool("all", false, "judge every recording, and not every third; it takes some minutes")

// Without -tags long, these stand for the rest.
var quick = []string{"fraction-01/redis-7.4", "fraction-20/redis-5.0", "mass/redis-7.4", "mass-timed/valkey-9.1", "fork-writes/redis-8.8", "rss-pinned/redis-7.2", "steady/redis-8.8", "type-zset/valkey-9.1"}

func TestSimulationsMatchTheRecordings(t *testing.T) {
	servers := []string{"redis-5.0", "redis-6.2", "redis-7.0", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"}
	whole, pairs, published := *all || *update, 0, string(simtest.Must(os.ReadFile("../../docs/accuracy.md")))
	table := "| Scenario | " + strings.Join(servers, " | ") + " | Memory: ttlsim | Memory: usual estimate |\n|---" + strings.Repeat("|--:", len(servers)+2) + "|\n"
	for _, path := range simtest.Must(filepath.Glob("testdata/*/scenario.yaml")) {
		name := filepath.Base(filepath.Dir(path))
		cells, usual, ours := make([]string, len(servers)), 0.0, 0.0
		for i, server := range servers {
			if !recordedOn(name, server) {
				continue
			}
			if pairs++; whole || simtest.Lengthy && pairs%3 == 0 || slices.Contains(quick, name+"/"+server) {
				t.Run(name+"/"+server, func(t *testing.T) {
					j := judge(t, name, server)
					if _, row, _ := strings.Cut(published, "\n| "+name+" |"); !*update && runtime.GOARCH == "amd64" && strings.TrimSpace(strings.Split(row, "|")[i]) != j.cell {
						t.Errorf("docs/accuracy.md does not say %s; if the change was meant, pass -tags long -update", j.cell)
					}
					cells[i], usual, ours = j.cell, max(usual, j.usual), max(ours, j.ours)
				})
			}
		}
		percent := func(share float64) string { return strings.TrimPrefix(fmt.Sprintf("%.1f", 100*share), "0.0") }
		table += "| " + strings.Join(append(append([]string{name}, cells...), percent(ours), percent(usual)), " | ") + " |\n"
	}
	if whole {
		simtest.Published(t, "docs/accuracy.md", table, *update)
	}
}

func TestWrongModelsDoNotMatch(t *testing.T) {
	for _, c := range []struct{ name, recordedOn, set string }{
		{"fraction-01", "redis-7.4", "hz=7"},
		{"fraction-01", "redis-7.4", "hz=14"},
		{"mass", "redis-7.4", "costs.expire=1ns"},
		{"mass-timed", "redis-8.8", "costs.expire=400ns"},
		{"steady", "redis-5.0", "server=7.4"}, // a sweep against a server that samples
	} {
		_, recordings := load(c.name, c.recordedOn)
		s, _ := load(c.name, c.recordedOn, c.set)
		if _, comparison, err := recording.Validate(t.Context(), s, recordings, recording.Options{Seed: 1}); err != nil || comparison.Matches() {
			t.Errorf("%+v matches: %v", c, err)
		}
	}
}

func TestARecordingShowsHowSlowItsMachineWas(t *testing.T) {
	for name, within := range map[string][2]float64{"mass": {1, 1.5}, "rss-defrag": {6, 9}} {
		s, recordings := load(name, "redis-7.2")
		factor, known := recording.CycleTimeFactor(simtest.Must(sim.Run(t.Context(), s, sim.Options{Seed: 1})), recordings[:1])
		if !known || factor < within[0] || factor > within[1] {
			t.Errorf("%s: %.1f times, %v", name, factor, known)
		}
	}
}

func TestADrainAtTheWrongPaceIsCaught(t *testing.T) {
	for _, c := range []struct {
		name, server, set string
		deadline          float64
	}{{"mass", "redis-7.4", "costs.expire=5us", 1}, {"fields", "valkey-9.1", "costs.expire-member=20us", 2}} {
		s, recordings := load(c.name, c.server, c.set)
		result := simtest.Must(sim.Run(t.Context(), s, sim.Options{Runs: 2, KeepRuns: true}))
		if _, _, factor := drainError(c.deadline, result, recordings); factor <= 2 {
			t.Errorf("%+v is off by a factor of only %.2f", c, factor)
		}
	}
}

// The recorded cohorts lapse at 1 s. A real run is one draw, so it is allowed three standard
// deviations: the sweep's pace varies by about 1/sqrt(ticks), and the cohort's count binomially.
func TestCurvesAgreeWithTheRecordedFractions(t *testing.T) {
	for _, server := range []string{"redis-5.0", "redis-7.4", "valkey-9.1"} {
		for _, percent := range []int{1, 5, 10, 15, 20, 30, 50} {
			name := fmt.Sprintf("fraction-%02d", percent)
			if !recordedOn(name, server) || !simtest.Lengthy && percent != 20 {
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
