// Package forecast turns an operator's files into a scenario that carries on from them.
package forecast

import (
	"context"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/fit"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/sim"
)

// Import surveys the files, and fits a scenario to what they show.
func Import(ctx context.Context, paths []string, o survey.Options) (*survey.Survey, *fit.Fit, error) {
	s, err := survey.Read(ctx, paths, o)
	if err != nil {
		return nil, nil, err
	}
	f, err := fit.Scenario(s, simulator{ctx})
	return s, f, err
}

type simulator struct{ ctx context.Context }

// What a trial may take, so that fitting costs less than reading a large dump does.
const (
	trialWork  = 2e6
	trialBytes = 48 << 20
)

func (s simulator) Try(scenario *model.Scenario) (*fit.Trial, error) {
	brief := *scenario
	brief.Sample = brief.Duration
	for scale := int64(1); scale <= sim.MaxScale; scale *= 2 {
		o := sim.Options{Scale: scale, FullWork: trialWork, MaxWork: trialWork, MaxBytes: trialBytes}
		if _, err := sim.NewPlan(&brief, o); err != nil {
			continue
		}
		r, err := sim.Run(s.ctx, &brief, o)
		if err != nil {
			return nil, err
		}
		return trialOf(r), nil
	}
	return nil, nil
}

func trialOf(r *sim.Result) *fit.Trial {
	start, end, seconds := r.Samples.Mean[0], r.Summary.Mean.End, r.Scenario.Duration.Seconds()
	t := &fit.Trial{
		Scale: float64(r.Plan.Scale), Expired: end.ExpiredKeys / seconds, Evicted: end.EvictedKeys / seconds,
		Hits: end.Hits / seconds, Reads: (end.Hits + end.Misses) / seconds,
	}
	t.NewKeys = (end.DBSize-start.DBSize-start.EvictedKeys)/seconds + t.Expired + t.Evicted
	for _, w := range start.Workloads {
		t.BytesEach = append(t.BytesEach, w.Bytes/max(w.Keys, 1))
	}
	return t
}

// Horizon keeps a plain run of the scenario to a few seconds, unless the least that is worth running takes longer.
func (simulator) Horizon(s *model.Scenario) time.Duration {
	const least, mostWork = 10 * time.Minute, 30e6
	short := *s
	short.Duration = least
	return sim.LongEnough(&short, least, sim.Options{}, mostWork)
}
