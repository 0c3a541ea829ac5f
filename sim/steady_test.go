package sim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestASteadyStartHasTheSettledLevel(t *testing.T) {
	for name, want := range map[string]float64{"bursts": 438_000, "keys-align": 727_000, "fill-mixed-ttl": 99_600, "long-hash-ttl": 311_000} {
		if !simtest.Lengthy && name != "fill-mixed-ttl" {
			continue
		}
		if got := simulate(t, fromFile(t, "steady-start-"+name, "duration=1s"), sim.Options{}).Samples.Mean[0].LiveKeys; !simtest.Near(got, want, 0.015) {
			t.Errorf("%s starts with %.0f live keys", name, got)
		}
	}
	if w := simulate(t, fromFile(t, "steady-start-full-server-order"), sim.Options{}).Samples.Mean[0].Workloads; !simtest.Near(w[0].Keys, w[1].Keys, 0.05) {
		t.Errorf("two equal workloads start with %+v", w)
	}
}

func oneOf(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

// randomWorkload makes a workload with about that many writes a second. All its periods divide a minute.
func randomWorkload(rng *rand.Rand, name string, writes int) string {
	return fmt.Sprintf("{name: %s, %s, ttl: %s%s%s}", name,
		strings.NewReplacer("$W", fmt.Sprint(writes), "$R", fmt.Sprint(2*writes), "$K", fmt.Sprint(100*writes), "$F", fmt.Sprint(writes/5)).Replace(oneOf(rng,
			"writes: $W, value: {uniform: [50, 500]}", "writes: $W, value: {lognormal: {median: 100, p99: 4kb}}", "writes: $W, keys: $K, deletes: $F, value: 200",
			"reads: $R, keys: $K, zipf: 0.8, fill: true, value: 200", "reads: $R, writes: $F, keys: $K, fill: true, value: 200",
			"reads: $R, keys: $K, fill: true, sliding: true, value: 200", "writes: $F, visits: {reads: 4, gap: {exponential: 3s}}, sliding: true, value: 200",
			"writes: $W, deleted: {share: 60%, after: {exponential: 5s}}, value: 200", "writes: $F, type: hash, members: 4, value: 30",
			"writes: $F, type: list, members: {uniform: [1, 9]}, value: 30")),
		oneOf(rng, "45s", "{uniform: [10s, 90s]}", "{mix: {5s: 9, 2m: 1}}", "{exponential: 30s}"),
		oneOf(rng, "", "", ", jitter: 20s", ", align: 1m"), oneOf(rng, "", "", ", bursts: [{at: 40s, for: 10s, every: 1m, factor: 5}]"))
}

func propertySeeds(long int) int {
	if simtest.Lengthy {
		return long
	}
	return 1
}

// The first minute of a steady run is like the last of a long one from empty. Live data rests on
// about 10,000 keys in each of two runs, which is known to 1%; the dead also swing with the sweeps.
func TestTheFirstStretchOfASteadyRunIsLikeALateOne(t *testing.T) {
	for seed := range propertySeeds(12) {
		rng := rand.New(rand.NewPCG(uint64(seed), 14))
		text := fmt.Sprintf("{server: %s, sample: 2s, config: %s, workloads: [%s, %s]}", oneOf(rng, "6.2", "7.4", "8.8", "valkey"),
			oneOf(rng, "{}", "{}", "{maxmemory: 4mb, maxmemory-policy: allkeys-lru}", "{maxmemory: 4mb, maxmemory-policy: allkeys-random}"),
			randomWorkload(rng, "a", 500), randomWorkload(rng, "b", 300))
		first := simulate(t, modeltest.Scenario(t, text, "duration=1m", "steady-start=true"), sim.Options{Runs: 2}).Samples.Mean[1:]
		late := simulate(t, modeltest.Scenario(t, text, "duration=12m"), sim.Options{Runs: 2}).Samples.Mean
		late = late[len(late)-len(first):]
		mean := func(samples []sim.Sample, column string) float64 { return stat.Mean(sim.Column(samples, column), nil) }
		for column, share := range map[string]float64{"live_keys": 0.04, "used_memory": 0.04, "dead_keys": 0.15} {
			for _, rows := range []int{5, len(first)} {
				if got, want := mean(first[:rows], column), mean(late[:rows], column); math.Abs(got-want) > share*want+0.02*mean(late, "dbsize") {
					t.Errorf("seed %d: over %d rows %s is %.0f at first, and %.0f later\n%s", seed, rows, column, got, want, text)
				}
			}
		}
	}
}
