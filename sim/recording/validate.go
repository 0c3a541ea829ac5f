package recording

import (
	"context"
	"math"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
)

// Options says how to validate.
type Options struct {
	sim.Options
	// CostDoubt is the factor by which the costs that the scenario gives may be off, if they were
	// measured. 0 takes them as exact.
	CostDoubt float64
}

// A cost that the scenario does not give is from another machine, and may be off by this factor.
const unknownCostDoubt = 2

// Validate simulates a scenario and judges it against recordings that fit it. docs/accuracy.md
// states the rule.
func Validate(ctx context.Context, s *model.Scenario, recordings []*Recording, o Options) (*sim.Result, Comparison, error) {
	o.KeepRuns, o.Runs = true, max(o.Runs, MinRuns)
	result, err := sim.Run(ctx, s, o.Options)
	if err != nil {
		return nil, nil, err
	}
	comparison := compare(recordings, result, nil)
	if comparison.Matches() {
		return result, comparison, nil
	}
	// The same seeds, so that the costs alone make the difference.
	others, err := sim.RunAll(ctx, []*model.Scenario{o.onAnotherMachine(s, -1), o.onAnotherMachine(s, 1)}, o.Options)
	if err != nil {
		return nil, nil, err
	}
	return result, compare(recordings, result, others), nil
}

// CycleTimeFactor returns the real expiry cycle's CPU time over the simulated one's. It is no part of any verdict,
// and is not known if the recordings lack it or have too little of it.
func CycleTimeFactor(result *sim.Result, recordings []*Recording) (factor float64, known bool) {
	const column, leastMillis = "expire_cycle_cpu_ms", 20
	spent := func(millis []float64) float64 { return millis[len(millis)-1] - millis[0] }
	runs, real := columns(recordings, column), 0.0
	for _, run := range runs {
		real += spent(run) / float64(len(runs))
	}
	simulated := spent(sim.Column(result.Samples.Mean, column))
	return real / simulated, real >= leastMillis && simulated > 0
}

// onAnotherMachine returns the scenario with each cost as low, or as high, as it may be.
func (o Options) onAnotherMachine(s *model.Scenario, direction float64) *model.Scenario {
	other := *s
	for name, figures := range other.Profile.Costs.Named() {
		doubt := max(o.CostDoubt, 1)
		if s.Source.Get("costs."+name) == "" {
			doubt = unknownCostDoubt
		}
		for _, figure := range figures {
			*figure = time.Duration(math.Ceil(float64(*figure) * math.Pow(doubt, direction)))
		}
	}
	return &other
}
