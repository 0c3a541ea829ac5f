package sim

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A CurveSpec is the experiment behind a curve: some of a database's keys lapse at once, the rest
// outlive the run, and nobody reads. With collections, it is the members of some that lapse.
type CurveSpec struct {
	Keys      int64
	After     time.Duration
	Fractions []float64
}

// A Curve is the experiment's outcome on one server.
type Curve struct {
	Label    string
	Scenario *model.Scenario
	Points   []CurvePoint
}

// A CurvePoint is the outcome for one expired fraction.
type CurvePoint struct {
	Fraction float64
	Runs     int
	After    Range[CurveState]
	Each     []CurveState // by run
	Latency  Latency
}

// A CurveState is what is left some time after the deadline.
type CurveState struct {
	ReclaimedShare float64 `json:"reclaimed_share"`
	DBSize         float64 `json:"dbsize"`
	UsedMemory     float64 `json:"used_memory"`
	DeadBytes      float64 `json:"dead_bytes"`
}

// CurveDocument returns the scenario that a curve's settings apply to. Both of its workloads take
// their type, value and members from the arguments.
func CurveDocument(kind profile.Kind, valueBytes, members int64) (*model.Document, error) {
	fields, ttl := fmt.Sprintf("value: %d", valueBytes), "ttl"
	if kind != profile.String {
		ttl = "member-ttl"
		if fields += ", "; kind == profile.Set {
			fields = ""
		}
		fields += fmt.Sprintf("type: %s, members: %d", kind, members)
	}
	return model.Read("curve", strings.NewReader(fmt.Sprintf(
		"duration: 1s\nworkloads: [{name: bg, preload: 0, %[1]s, %[2]s: 36500d}, {name: short, preload: 0, %[1]s, %[2]s: 1s}]", fields, ttl)))
}

// DefaultFractions returns a log scale from 0.01% to 100%, finer where the repeat rule sets in.
// Fractions that would be less than one key are left out.
func DefaultFractions(keys int64) []float64 {
	var fractions []float64
	for _, f := range []float64{0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.7, 1} {
		if f*float64(keys) >= 1 {
			fractions = append(fractions, f)
		}
	}
	return fractions
}

// Enough runs to be smooth: each point sees this many keys lapse, within bounds.
const (
	curveLapses  = 2000
	minCurveRuns = 6
	maxCurveRuns = 200
)

// cohort returns how many keys lapse at a fraction, and how often to repeat the experiment.
func (spec CurveSpec) cohort(fraction float64) (keys int64, runs int) {
	keys = int64(math.Round(fraction * float64(spec.Keys)))
	return keys, int(min(max(curveLapses/max(keys, 1), minCurveRuns), maxCurveRuns))
}

// RunCurves fills in the points of curves whose scenarios come from CurveDocument.
// Options.Runs, if set, replaces the number of runs that each point would choose.
func RunCurves(ctx context.Context, curves []Curve, spec CurveSpec, o Options) error {
	work, workers := 0.0, runtime.GOMAXPROCS(0)
	runsAt := func(fraction float64) int {
		if _, runs := spec.cohort(fraction); o.Runs == 0 {
			return runs
		}
		return o.Runs
	}
	for i := range curves {
		curves[i].Points = make([]CurvePoint, len(spec.Fractions))
		w := &curves[i].Scenario.Workloads[0]
		each := float64(spec.Keys) * bytesPerKey
		if w.Type != profile.String {
			each = float64(spec.Keys) * (bytesPerCollection + float64(w.Members)*bytesPerMember)
		}
		for _, fraction := range spec.Fractions {
			if keys, _ := spec.cohort(fraction); keys == 0 {
				return model.Errorf("--fractions", "%g of %d keys is less than one key; raise it or --keys", fraction, spec.Keys)
			}
			work += float64(runsAt(fraction)) * float64(spec.Keys) * (0.2 + fraction*float64(1+w.Members))
		}
		if err := o.check("curve", work, each, "use fewer --keys, --fractions or --runs"); err != nil {
			return err
		}
		if o.MaxBytes > 0 && each*float64(workers) > float64(o.MaxBytes) {
			workers = 1
		}
	}
	points := len(curves) * len(spec.Fractions)
	return inParallel(ctx, workers, points, func(ctx context.Context, i int) (err error) {
		curve, point := &curves[i%len(curves)], i/len(curves)
		fraction := spec.Fractions[point]
		runs := runsAt(fraction)
		x := experiment{ctx: ctx, spec: spec, progress: func() {
			if o.Progress != nil {
				o.Progress(1 / float64(points*runs))
			}
		}}
		curve.Points[point], err = x.measure(curve.Scenario, fraction, runs, o.Seed)
		return err
	})
}

// An experiment measures one point. The keys that stay are loaded once, and each run adds a fresh
// cohort when the last is gone.
type experiment struct {
	*player
	ctx      context.Context
	spec     CurveSpec
	progress func()

	lapsing, left int64 // keys, or members
	waits         waits
}

const (
	background, cohortClass = 0, 1
	cohortTTL               = time.Second
	longestCurveWait        = 365 * model.Day
)

func (x *experiment) measure(s *model.Scenario, fraction float64, runs int, seed uint64) (CurvePoint, error) {
	x.player = newPlayer(s, Plan{Scale: 1, Strides: []int64{1, 1}}, traffic.Seed{Base: seed, Run: math.Float64bits(fraction) >> 24}, engine.Options{
		OnRemove: func(r *engine.Removal) {
			if r.Dead && r.Class == cohortClass && r.Cause != engine.Dropped {
				x.left -= int64(len(r.Deadlines))
				x.waits.ended.record(x.e.Now(), r.Deadlines, 1)
			}
		},
	})
	keys, _ := x.spec.cohort(fraction)
	x.lapsing = keys * max(1, s.Workloads[cohortClass].Members)
	x.load(background, x.spec.Keys-keys, 0)
	states := make([]CurveState, runs)
	for run := range states {
		x.load(cohortClass, keys, uint64(run)*uint64(keys))
		x.e.Settle()
		states[run] = x.watch()
		if err := x.ctx.Err(); err != nil {
			return CurvePoint{}, err
		}
		x.progress()
	}

	return CurvePoint{Fraction: fraction, Runs: runs, After: rangeOf(states), Each: states, Latency: latencyOf(x.waits)}, nil
}

// load writes keys 1 to count. An offset gives them other places in the table.
func (x *experiment) load(class engine.Class, count int64, offset uint64) {
	c, now := &x.clients[class], x.e.Now()
	ops := make([]traffic.Op, prefetchOps)
	for first := uint64(1); first <= uint64(count) && x.ctx.Err() == nil; first += prefetchOps {
		batch := ops[:min(prefetchOps, uint64(count)-first+1)]
		for i := range batch {
			batch[i] = traffic.Op{Key: offset + first + uint64(i), Index: uint16(class)}
		}
		for i, key := range x.prefetch(batch) {
			c.write(key, first+uint64(i), now)
		}
	}
}

// watch runs until the cohort is gone, and returns the state After its deadline.
func (x *experiment) watch() CurveState {
	e := x.e
	deadline, held := e.Time()+cohortTTL, e.ClassStats(cohortClass).Bytes
	x.left = x.lapsing
	runUntil := func(t time.Duration) {
		for x.left > 0 && e.Time() < t && x.ctx.Err() == nil {
			e.AdvanceTo(min(t, e.Time()+pauseEvery))
		}
	}
	// Once the cohort is gone only the tables still change, and not for long.
	runUntil(deadline + x.spec.After)
	e.AdvanceTo(min(deadline+x.spec.After, e.Time()+time.Minute))
	keys, _ := e.Keys()
	state := CurveState{
		ReclaimedShare: 1 - float64(x.left)/float64(x.lapsing), DBSize: float64(keys),
		UsedMemory: float64(e.Memory().Used), DeadBytes: float64(min(held, e.ClassStats(cohortClass).Bytes)),
	}
	// Without active rehashing a sparse table can keep its last dead keys for ever.
	for before := int64(-1); x.left > 0 && (x.left != before || e.Config().ActiveRehashing) && e.Time() < deadline+longestCurveWait && x.ctx.Err() == nil; {
		before = x.left
		runUntil(e.Time() + time.Duration(x.spec.Keys)*time.Second/10 + time.Minute)
	}
	if x.left > 0 {
		x.waits.waiting.record(e.Now(), []engine.Millis{engine.MillisAt(deadline)}, x.left)
		e.Restart()
	}
	return state
}
