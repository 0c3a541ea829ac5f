// Package curve measures reclaim against the expired fraction.
package curve

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/internal/parallel"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
)

// A Spec is the experiment behind a curve: some of a database's keys lapse at once, the rest
// outlive the run, and nobody reads. With collections, it is the members of some that lapse.
type Spec struct {
	Keys      int64
	After     time.Duration
	Fractions []float64
}

// A Curve is the experiment's outcome on one server.
type Curve struct {
	Label    string
	Scenario *model.Scenario
	Points   []Point
}

// A Point is the outcome for one expired fraction.
type Point struct {
	Fraction float64
	Runs     int
	After    sim.Range[State]
	Each     []State // by run
	Latency  sim.Latency
}

// A State is what is left some time after the deadline.
type State struct {
	ReclaimedShare float64 `json:"reclaimed_share"`
	DBSize         float64 `json:"dbsize"`
	UsedMemory     float64 `json:"used_memory"`
	DeadBytes      float64 `json:"dead_bytes"`
}

// Document returns the scenario that a curve's settings apply to. Both of its workloads take
// their type, value and members from the arguments.
func Document(kind profile.Kind, valueBytes, members int64) (*model.Document, error) {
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
func (spec Spec) cohort(fraction float64) (keys int64, runs int) {
	keys = int64(math.Round(fraction * float64(spec.Keys)))
	return keys, int(min(max(curveLapses/max(keys, 1), minCurveRuns), maxCurveRuns))
}

// Run fills in the points of curves whose scenarios come from Document.
// Options.Runs, if set, replaces the number of runs that each point would choose.
func Run(ctx context.Context, curves []Curve, spec Spec, o sim.Options) error {
	work, workers := 0.0, runtime.GOMAXPROCS(0)
	runsAt := func(fraction float64) int {
		if _, runs := spec.cohort(fraction); o.Runs == 0 {
			return runs
		}
		return o.Runs
	}
	for i := range curves {
		curves[i].Points = make([]Point, len(spec.Fractions))
		w := &curves[i].Scenario.Workloads[0]
		each := float64(spec.Keys) * scale.BytesPerKey(w)
		for _, fraction := range spec.Fractions {
			if keys, _ := spec.cohort(fraction); keys == 0 {
				return model.Errorf("--fractions", "%g of %d keys is less than one key; raise it or --keys", fraction, spec.Keys)
			}
			work += float64(runsAt(fraction)) * float64(spec.Keys) * (0.2 + fraction*float64(1+w.Members))
		}
		if err := (scale.Limits{MaxWork: o.MaxWork, MaxBytes: o.MaxBytes}).Check("curve", work, each, "use fewer --keys, --fractions or --runs"); err != nil {
			return err
		}
		if o.MaxBytes > 0 && each*float64(workers) > float64(o.MaxBytes) {
			workers = 1
		}
	}
	points := len(curves) * len(spec.Fractions)
	return parallel.Do(ctx, workers, points, func(ctx context.Context, i int) (err error) {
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
