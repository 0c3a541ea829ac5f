package recording_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/recording"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// load returns a recorded scenario, on that server, and its recordings.
func load(name, server string) (*model.Scenario, []*recording.Recording) {
	text := must(os.ReadFile(filepath.Join("testdata", name, "scenario.yaml")))
	doc := must(model.Read(name, strings.NewReader(string(text))))
	var recordings []*recording.Recording
	for _, path := range must(filepath.Glob(filepath.Join("testdata", name, server+".run*.csv"))) {
		recordings = append(recordings, must(recording.Read(path, strings.NewReader(string(must(os.ReadFile(path)))))))
	}
	return must(must(doc.With("", "server="+server)).Scenario()), recordings
}

func servers(name string) []string {
	var names []string
	for _, path := range must(filepath.Glob(filepath.Join("testdata", name, "*.run1.csv"))) {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".run1.csv"))
	}
	return names
}

func simulate(t *testing.T, s *model.Scenario) *sim.Result {
	return must(sim.Run(t.Context(), s, sim.Options{Seed: 1, Runs: recording.MinRuns, KeepRuns: true}))
}

// emptyAfter returns the time of the first sample at which DBSIZE is 0.
func emptyAfter(times, dbsize []float64) float64 {
	if i := slices.Index(dbsize, 0); i >= 0 {
		return times[i]
	}
	return 1e9
}

func TestSimulationsMatchTheRecordings(t *testing.T) {
	for _, dir := range must(filepath.Glob("testdata/*/scenario.yaml")) {
		name := filepath.Base(filepath.Dir(dir))
		for _, server := range servers(name) {
			t.Run(name+"/"+server, func(t *testing.T) {
				s, recordings := load(name, server)
				for _, r := range recordings {
					if err := r.Fits(s); err != nil {
						t.Fatal(err)
					}
				}
				result := simulate(t, s)
				empty := emptyAfter(sim.Column(result.Samples.Mean, "time_s"), sim.Column(result.Samples.Mean, "dbsize"))
				// These two are bound by CPU time, which differs from machine to machine.
				switch {
				case name == "mass":
					if empty > 3 {
						t.Errorf("keys are left 2 s after the deadline")
					}
				case name == "fields" && server == "valkey-9.1":
					const deadline = 2
					real := emptyAfter(recordings[0].Column("time_s"), recordings[0].Column("dbsize"))
					if ratio := (empty - deadline) / (real - deadline); ratio < 0.5 || ratio > 2 {
						t.Errorf("empty at %g s, and the real server at %g s", empty, real)
					}
				default:
					for _, e := range recording.Compare(result, recordings) {
						if t.Logf("%+v", e); e.Verdict == recording.Mismatch {
							t.Errorf("%s is %.0f, and %.0f on the real server", e.Column, e.Simulated, e.Real)
						}
					}
				}
			})
		}
	}
}

func TestAWrongProfileDoesNotMatch(t *testing.T) {
	_, recordings := load("steady", "redis-5.0")
	s, _ := load("steady", "redis-7.4")
	if recording.Compare(simulate(t, s), recordings).Matches() {
		t.Error("Redis 7.4's sweep matches a recording of Redis 5's sampling")
	}
}
