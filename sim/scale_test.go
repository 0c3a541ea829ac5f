package sim_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

var large = flag.Bool("large", false, "with -tags long, run every case of scale, which takes minutes")

// TestScaledRunsAgreeWithFullOnes holds the scale law to 3% on scenarios of 5M keys or more.
// The scale is the one that auto would choose if it had to.
func TestScaledRunsAgreeWithFullOnes(t *testing.T) {
	for i, c := range [][2]string{
		{"sessions and codes", `{duration: 2h, workloads: [{name: s, preload: 5m, value: 200, ttl: 24h}, {name: otp, writes: 1000, value: 1kb, ttl: 30s}]}`},
		{"needle", `{duration: 4h, workloads: [{name: bg, preload: 10m, value: 1, ttl: 1d}, {name: big, preload: 5000, value: 1mb, ttl: 1s}]}`},
		{"steady", `{duration: 1h, workloads: [{name: a, writes: 5000, value: 100, ttl: 1000s}]}`},
		{"Redis 5", `{server: 5.0, duration: 1h, workloads: [{name: a, writes: 4000, value: 100, ttl: 1000s}]}`},
		{"Redis 6.2, mixed TTLs", `{server: 6.2, duration: 2h, workloads: [{name: a, writes: 3000, value: {lognormal: {median: 200, p99: 5kb}}, ttl: {mix: {1h: 1, 60s: 1}}}]}`},
		{"Valkey, steady start", `{server: valkey, duration: 2h, steady-start: yes, workloads: [{name: a, writes: 1500, value: 100, ttl: {exponential: 1h}}]}`},
		{"CPU-bound cohort", `{duration: 2m, workloads: [{name: a, preload: 10m, value: 100, ttl: 10s}]}`},
		{"CPU-bound flow", `{duration: 6m, event-loop: 0, costs: {expire: 5us}, workloads: [{name: a, writes: 100k, value: 100, ttl: 100s}]}`},
		{"a week of short TTLs", `{duration: 7d, workloads: [{name: a, writes: 1000, value: 100, ttl: 10m}]}`},
		{"Zipf", `{duration: 1h, workloads: [{name: a, keys: 20m, zipf: 0.9, reads: 15000, fill: yes, value: 300, ttl: 20m}]}`},
		{"Zipf under LRU", `{duration: 1h, config: {maxmemory: 1gb, maxmemory-policy: allkeys-lru}, workloads: [{name: a, keys: 30m, zipf: 0.7, reads: 8000, fill: yes, value: 100, ttl: 15m}]}`},
		{"refused writes", `{duration: 1h, config: {maxmemory: 2gb}, workloads: [{name: s, preload: 5m, value: 100, ttl: 1d}, {name: up, writes: 500, value: 2kb, ttl: 1m}]}`},
		{"cluster", `{duration: 1h, shards: 10, workloads: [{name: a, writes: 5000, value: 100, ttl: 1000s}]}`},
		{"SCAN sweeper", `{duration: 1h, scans: [{calls: 10, count: 1000}], workloads: [{name: s, preload: 5m, value: 50, ttl: 1d}, {name: otp, writes: 2000, value: 500, ttl: 30s}]}`},
	} {
		t.Run(c[0], func(t *testing.T) {
			// CI runs the first, and those that are bound by CPU.
			if simtest.Long(t); i > 0 && !strings.HasPrefix(c[0], "CPU-bound") && !*large {
				t.Skip("pass -large")
			}
			t.Parallel()
			s := modeltest.Scenario(t, c[1])
			full := simulate(t, s, sim.Options{Seed: 1, Scale: 1})
			scaled := simulate(t, s, sim.Options{Seed: 1, FullWork: 3e6})
			a, b := scaled.Summary.Mean, full.Summary.Mean
			off := func(got, want float64) float64 { return 100 * (got/want - 1) }
			stated := scaled.ScaleError().DeadAtAMoment
			t.Logf("| %s | %.1fM | %d | %+.1f%% | %+.1f%% | %+.1f%% | %.1f%% |", c[0], b.Peak.DBSize/1e6, scaled.Plan.Scale,
				off(a.MeanDeadKeys, b.MeanDeadKeys), off(a.Peak.UsedMemory, b.Peak.UsedMemory), off(a.PeakDeadKeys, b.PeakDeadKeys), 100*stated)
			if scaled.Plan.Scale == 1 || !simtest.Near(a.MeanDeadKeys, b.MeanDeadKeys, 0.03) || !simtest.Near(a.Peak.UsedMemory, b.Peak.UsedMemory, 0.03) {
				t.Error("the scaled run is off by more than 3%")
			}
			if !simtest.Near(a.PeakDeadKeys, b.PeakDeadKeys, stated) {
				t.Error("its peak is off by more than it says")
			}
		})
	}
}

func TestAHundredBigKeysAmongABillionStillShow(t *testing.T) {
	r := simulate(t, modeltest.Scenario(t, "needle", "bg.preload=1b", "bg.ttl=30d", "duration=1d", "sample=1h"), sim.Options{Seed: 1})
	// One day sweeps 1.8% of the table.
	if big := r.Summary.Mean.End.Workloads[1]; r.Plan.Scale == 1 || big.DeadKeys < 92 || big.DeadKeys > 100 || r.Summary.Mean.End.LiveKeys != 1e9 {
		t.Errorf("at scale %d: %+v", r.Plan.Scale, r.Summary.Mean.End)
	}
}
