package curve

import (
	"context"
	"math"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/internal/metrics"
	"github.com/ttlsim/ttlsim/sim/internal/play"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// An experiment measures one point. The keys that stay are loaded once, and each run adds a fresh
// cohort when the last is gone.
type experiment struct {
	*play.Player
	ctx      context.Context
	spec     Spec
	progress func()

	lapsing, left int64 // keys, or members
	waits         metrics.Waits
}

const (
	background, cohortClass = 0, 1
	cohortTTL               = time.Second
	longestCurveWait        = 365 * model.Day
)

func (x *experiment) measure(s *model.Scenario, fraction float64, runs int, seed uint64) (Point, error) {
	x.Player = play.New(s, sim.Plan{Scale: 1, Strides: []int64{1, 1}}, traffic.Seed{Base: seed, Run: math.Float64bits(fraction) >> 24}, engine.Options{
		OnRemove: func(r *engine.Removal) {
			if r.Dead && r.Class == cohortClass && r.Cause != engine.Dropped {
				x.left -= int64(len(r.Deadlines))
				x.waits.End(x.Engine.Now(), r.Deadlines, 1)
			}
		},
	})
	keys, _ := x.spec.cohort(fraction)
	x.lapsing = keys * max(1, s.Workloads[cohortClass].Members)
	x.Load(x.ctx, background, x.spec.Keys-keys, 0)
	states := make([]State, runs)
	for run := range states {
		x.Load(x.ctx, cohortClass, keys, uint64(run)*uint64(keys))
		x.Engine.Settle()
		states[run] = x.watch()
		if err := x.ctx.Err(); err != nil {
			return Point{}, err
		}
		x.progress()
	}

	return Point{Fraction: fraction, Runs: runs, After: sim.RangeOf(states), Each: states, Latency: metrics.LatencyOf(x.waits)}, nil
}

// watch runs until the cohort is gone, and returns the state After its deadline.
func (x *experiment) watch() State {
	e := x.Engine
	deadline, held := e.Time()+cohortTTL, e.ClassStats(cohortClass).Bytes
	x.left = x.lapsing
	runUntil := func(t time.Duration) {
		for x.left > 0 && e.Time() < t && x.ctx.Err() == nil {
			e.AdvanceTo(min(t, e.Time()+play.PauseEvery))
		}
	}
	// Once the cohort is gone only the tables still change, and not for long.
	runUntil(deadline + x.spec.After)
	e.AdvanceTo(min(deadline+x.spec.After, e.Time()+time.Minute))
	keys, _ := e.Keys()
	state := State{
		ReclaimedShare: 1 - float64(x.left)/float64(x.lapsing), DBSize: float64(keys),
		UsedMemory: float64(e.Memory().Used), DeadBytes: float64(min(held, e.ClassStats(cohortClass).Bytes)),
	}
	// Without active rehashing a sparse table can keep its last dead keys for ever.
	for before := int64(-1); x.left > 0 && (x.left != before || e.Config().ActiveRehashing) && e.Time() < deadline+longestCurveWait && x.ctx.Err() == nil; {
		before = x.left
		runUntil(e.Time() + time.Duration(x.spec.Keys)*time.Second/10 + time.Minute)
	}
	if x.left > 0 {
		x.waits.LeaveWaiting(e.Now(), []engine.Millis{engine.MillisAt(deadline)}, x.left)
		e.Restart()
	}
	return state
}
