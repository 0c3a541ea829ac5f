package live_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/live"
	"github.com/ttlsim/ttlsim/sim/live/livetest"
	"github.com/ttlsim/ttlsim/sim/recording"
	"github.com/ttlsim/ttlsim/sim/simtest"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

var (
	firstSeed = flag.Int("from", 0, "first seed of TestRandomScenarios")
	seeds     = flag.Int("scenarios", 0, "how many scenarios TestRandomScenarios plays")
	policies  = flag.Bool("policies", false, "run TestEvictionPolicies")
	latency   = flag.Bool("latency", false, "run TestClientLatency")
	again     = flag.String("record", "", "scenario `file` that TestRecord plays")
	on        = flag.String("on", "redis-7.4,redis-8.8,valkey-9.1", "servers on which it does")
	runs      = flag.Int("runs", 1, "how often on each")
	keep      = flag.String("keep", "", "folder in which to save what was recorded")
)

func check[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// asPlayed returns a scenario as it is played on a real server.
func asPlayed(t *testing.T, text, server string) *model.Scenario {
	doc := check(check(model.Read("test", strings.NewReader(text)))(t).With("", "server="+server))(t)
	doc, _, err := live.AsPlayed(doc, livetest.Binary(t, server))
	return check(check(doc, err)(t).Scenario())(t)
}

// A take is a scenario with the costs measured for it, and its recordings.
type take struct {
	doc        *model.Document
	doubt      float64
	recordings []*recording.Recording
}

// record plays a scenario once, or again if the machine was too busy for its pace.
func record(t *testing.T, text, server string, run int) *recording.Recording {
	for tries := 1; ; tries++ {
		r, err := live.Play(t.Context(), asPlayed(t, text, server), livetest.Binary(t, server), live.Options{Seed: uint64(run)})
		if _, late := errors.AsType[*live.PaceError](err); !late || tries == 3 {
			return check(r, err)(t)
		}
	}
}

func play(t *testing.T, name, text, server string) take {
	s, binary := asPlayed(t, text, server), livetest.Binary(t, server)
	costs := check(live.MeasureCosts(t.Context(), s, binary))(t)
	k := take{doc: check(costs.Fill(s.Source))(t), doubt: costs.Doubt}
	files := map[string][]byte{"scenario.yaml": []byte(text), server + ".yaml": []byte(k.doc.YAML())}
	for run := 1; run <= *runs; run++ {
		var csv bytes.Buffer
		r := record(t, text, server, run)
		check(0, r.Write(&csv))(t)
		k.recordings, files[fmt.Sprintf("%s.run%d.csv", server, run)] = append(k.recordings, r), csv.Bytes()
	}
	for file, content := range files {
		if dir := filepath.Join(*keep, name); *keep != "" {
			check(0, errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, file), content, 0o666)))(t)
		}
	}
	return k
}

func (k take) compare(t *testing.T, set ...string) recording.Comparison {
	s := check(check(k.doc.With("", set...))(t).Scenario())(t)
	_, comparison, err := recording.Validate(t.Context(), s, k.recordings, recording.Options{Seed: 1, CostDoubt: k.doubt})
	return check(comparison, err)(t)
}

func mustMatch(t *testing.T, k take) {
	if c := k.compare(t); !c.Matches() {
		t.Errorf("%s\n%+v", k.doc.YAML(), c)
	} else {
		t.Logf("%+v", c)
	}
}

// TestRecord makes the recordings that sim/recording's tests judge.
func TestRecord(t *testing.T) {
	if *again == "" {
		t.Skip("pass -record FILE -keep FOLDER")
	}
	for server := range strings.SplitSeq(*on, ",") {
		play(t, strings.TrimSuffix(filepath.Base(*again), ".yaml"), string(check(os.ReadFile(*again))(t)), server)
	}
}

func TestARealServerMatchesItsProfileAndNotAnother(t *testing.T) {
	simtest.Long(t)
	t.Parallel()
	const text = `{duration: 20s, sample: 250ms, workloads: [{name: token, writes: 2000, value: 100, ttl: 3s}]}`
	for _, server := range []string{"redis-8.8", "valkey-9.1"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			// One real run in some dozens is off by chance in one of its windows. The mean of three is not, unless the model is.
			k := play(t, "short", text, server)
			if !k.compare(t).Matches() {
				k.recordings = append(k.recordings, record(t, text, server, 2), record(t, text, server, 3))
			}
			if mustMatch(t, k); k.compare(t, "server=redis-5.0").Matches() {
				t.Error("the Redis 5 profile matches too")
			}
		})
	}
}

func TestAPaceThatCannotBeKeptIsNotJudged(t *testing.T) {
	s := asPlayed(t, `{duration: 10s, sample: 1s, workloads: [{name: a, keys: 1000, writes: 20m, value: 1}]}`, "redis-8.8")
	_, err := live.Play(t.Context(), s, livetest.Binary(t, "redis-8.8"), live.Options{})
	if _, ok := errors.AsType[*live.PaceError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestEvictionPolicies(t *testing.T) {
	if !*policies {
		t.Skip("takes minutes of wall time; pass -policies")
	}
	for _, server := range []string{"redis-7.4", "valkey-9.1"} {
		for _, policy := range config.Policies {
			t.Run(server+"/"+policy.String(), func(t *testing.T) {
				t.Parallel()
				mustMatch(t, play(t, "policy-"+policy.String(), `
duration: 150s
sample: 2s
config: {maxmemory: 20mb, maxmemory-policy: `+policy.String()+`}
workloads:
  - {name: item, keys: 100000, zipf: 0.8, reads: 2000, fill: true, value: 500, ttl: {uniform: [1m, 1h]}}
  - {name: profile, keys: 8000, zipf: 0.5, reads: 500, fill: true, value: 500}
  - {name: otp, writes: 100, value: 1kb, ttl: 5s}`, server))
			})
		}
	}
}

// A busy machine adds waits of its own, so this is run by hand. The allowance is the published one.
func TestClientLatency(t *testing.T) {
	if !*latency {
		t.Skip("needs a quiet machine; pass -latency")
	}
	for server := range strings.SplitSeq(*on, ",") {
		for _, hz := range []string{"10", "100"} {
			s := asPlayed(t, `{duration: 4s, sample: 500ms, config: {hz: `+hz+`}, workloads: [{name: a, preload: 2m, value: 8, ttl: 1ms}]}`, server)
			binary := livetest.Binary(t, server)
			s = check(check(check(live.MeasureCosts(t.Context(), s, binary))(t).Fill(s.Source))(t).Scenario())(t)
			real, _ := check(live.Play(t.Context(), s, binary, live.Options{ProbeEvery: time.Millisecond}))(t).Latency()
			s.LoopRate = 1000
			got := check(sim.Run(t.Context(), s, sim.Options{}))(t).Summary.Mean.ProbeLatency
			if t.Logf("%s at hz %s: real %.1f, simulated %.1f", server, hz, real, got); hz == "10" && !(simtest.Near(got.P90, real.P90, 0.25) && simtest.Near(got.P99, real.P99, 0.25)) {
				t.Error("p90 or p99 is more than 25% off")
			}
		}
	}
}

// TestRandomScenarios hunts for the simulator's own errors.
func TestRandomScenarios(t *testing.T) {
	if *seeds == 0 {
		t.Skip("takes minutes of wall time; pass -scenarios 30")
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		theme, server, text := randomScenario(seed)
		name := fmt.Sprintf("random-%d-%s", seed, theme)
		t.Run(name+"/"+server, func(t *testing.T) {
			t.Parallel()
			mustMatch(t, play(t, name, text, server))
		})
	}
}

// randomScenario takes the themes in turn, and draws everything else.
func randomScenario(seed int) (theme, server, text string) {
	rng := traffic.Seed{Base: uint64(seed)}.Rand("scenario", 0)
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	between := func(low, high int) int { return low + rng.IntN(high-low+1) }
	ttl := func() string {
		return pick(fmt.Sprintf("%ds", between(2, 15)), fmt.Sprintf("{uniform: [1s, %ds]}", between(5, 30)),
			fmt.Sprintf("{exponential: %ds}", between(2, 10)), "{mix: {3s: 4, 1h: 1}}")
	}
	value := func() string { return pick("8", "40", "100", "700", "{uniform: [10, 1000]}", "{integer: 123456}") }
	var workloads []string
	add := func(format string, args ...any) {
		workloads = append(workloads, fmt.Sprintf("  - {name: %c%s, %s}\n", 'a'+len(workloads), pick("ll", "longer-name"), fmt.Sprintf(format, args...)))
	}
	writer := func(extra string) { add("writes: %d, value: %s, ttl: %s%s", between(200, 2000), value(), ttl(), extra) }
	resident := func(low, high int, extra string) {
		add("preload: %d, value: %s, ttl: %s%s", between(low, high), pick("8", "50"), pick("1d", "1d", "none"), extra)
	}
	cache := func() {
		add("keys: %d, zipf: 0.%d, reads: %d, fill: true, value: 400, ttl: %s", between(30_000, 200_000), between(5, 9), between(1000, 3000), pick("20s", "1h"))
	}

	servers := []string{"redis-7.4", "redis-8.8", "valkey-9.1", "redis-6.2", "redis-7.0", "redis-7.2"}
	themes := []string{"databases", "tiny", "tuning", "eviction", "fields", "cluster", "replica", "traffic", "millions", "cpu-bound", "collections", "collections", "slabs", "forks", "forks"}
	theme, server = themes[seed%len(themes)], servers[(seed+seed/len(themes))%len(servers)]
	switch theme {
	case "databases":
		databases := between(17, 64)
		text = fmt.Sprintf("config: {databases: %d}\n", databases)
		for range between(4, 20) {
			add("db: %d, writes: %d, value: 50, ttl: %s", rng.IntN(databases), between(20, 300), ttl())
		}
		resident(1000, 50_000, fmt.Sprint(", db: ", rng.IntN(databases)))
	case "tiny":
		add("writes: %d, value: %s, ttl: %s", between(2, 40), value(), ttl())
		resident(5, 2000, "")
	case "tuning":
		text = fmt.Sprintf("config: {hz: %s, active-expire-effort: %d}\n", pick("1", "3", "25", "100", "300"), between(1, 10))
		writer("")
		resident(10_000, 150_000, "")
	case "eviction":
		text = fmt.Sprintf("config: {maxmemory: %dmb, maxmemory-policy: %s, maxmemory-samples: %s}\n", between(6, 12), config.Policies[rng.IntN(8)], pick("3", "5", "10"))
		cache()
		add("writes: %d, value: 1kb, ttl: %s", between(50, 400), ttl())
	case "fields":
		server = servers[seed/len(themes)%3]
		add("type: hash, writes: %d, members: %d, value: %s, member-ttl: %s", between(10, 60), between(2, 30), pick("8", "30", "100"), ttl())
		add("type: hash, keys: %d, member-writes: %d, member-reads: 300, value: 20, member-ttl: %s", between(5, 2000), between(200, 1000), ttl())
	case "collections":
		// From one huge hash to many tiny ones, evenly on a log scale.
		server = servers[(seed+seed/len(themes))%3]
		hashes := int(math.Pow(10, 4.5*rng.Float64()))
		add("type: hash, keys: %d, member-writes: %d, value: %s, member-ttl: %s", hashes, between(1000, 5000), pick("8", "30", "100"), ttl())
		add("type: set, keys: %d, member-writes: %d, member: 12, ttl: %s", int(math.Pow(10, 4*rng.Float64())), between(100, 1000), ttl())
	case "slabs":
		// Keys that lapse early are written among some that stay, of the same size or another.
		size := pick("60", "200", "700", "{uniform: [50, 500]}", "{lognormal: {median: 200, p99: 6kb}}")
		add("writes: %d, stop: 30s, value: %s, ttl: %s", between(2000, 5000), size, pick("25s", "{uniform: [20s, 35s]}"))
		add("writes: %d, stop: %s, value: %s, ttl: 1d", between(20, 500), pick("30s", "70s"), pick(size, size, "1500"))
	case "forks":
		text = fmt.Sprintf("timeline: [{at: %ds, bgsave: %ds}]\n", between(10, 40), between(5, 20))
		keys := between(50_000, 250_000)
		add("preload: %d, keys: %d, writes: %d, value: %s, ttl: %s", keys, keys, between(50, 1500), pick("40", "200", "700"), pick("1d", "none", "{uniform: [10s, 5m]}"))
		writer("")
	case "cluster":
		text = fmt.Sprintf("shards: %s\n", pick("1", "3", "20"))
		writer("")
		resident(5000, 200_000, "")
	case "replica":
		text = "replica: {}\n"
		writer("")
		resident(5000, 100_000, "")
	case "traffic":
		text = fmt.Sprintf("scans: [{calls: %d, count: %s, start: 20s}]\ntimeline: [{at: 45s, %s}]\n", between(1, 20), pick("10", "100", "500"), pick("set: {hz: 50}", "restart: true"))
		writer(", bursts: [{at: 10s, for: 3s, every: 25s, factor: 4}]")
		add("keys: %d, writes: 300, reads: 1000, deletes: 100, sliding: %s, value: 60, ttl: %s", between(5000, 50_000), pick("yes", "no"), ttl())
	case "millions":
		add("preload: %d, value: 8, ttl: %s", between(2_000_000, 3_000_000), pick("{mix: {5s: 1, 1d: 6}}", "{uniform: [1s, 5m]}"))
		writer("")
	case "cpu-bound":
		add("preload: %d, value: 8, ttl: %ds", between(600_000, 1_200_000), between(5, 20))
		writer(", reads: 500")
	}
	return theme, server, "duration: 80s\nsample: 1s\n" + text + "workloads:\n" + strings.Join(workloads, "")
}
