package theory

import (
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// A Prediction is about one database. It has either a Drain or a Steady.
type Prediction struct {
	DB       int
	Drain    *Drain
	Deadline float64 // of the Drain's cohort, in seconds since time 0
	Steady   *Steady
}

// plainServer reports whether only the slow cycle reclaims, at the configured hz, from one table
// for each database.
func plainServer(s *model.Scenario) bool {
	return s.Config.MaxMemoryBytes == 0 && !(s.Config.ClusterEnabled && s.Profile.Tables.PerSlot) && s.Config.ActiveRehashing &&
		s.Clients/s.Config.Hz <= 200 && s.Config.Databases <= 16 && len(s.Scans) == 0 && len(s.Timeline) == 0
}

// Explain returns a prediction for each database that theory covers: one in which nobody reads,
// and either one cohort lapses or new keys flow steadily.
func Explain(s *model.Scenario) []Prediction {
	var predictions []Prediction
	var seen []int
	for _, w := range s.Workloads {
		if s.HasMembers() || w.Replay != nil {
			return nil // member expiry shares the cycle's time
		}
		if !slices.Contains(seen, w.DB) {
			seen = append(seen, w.DB)
			if p, ok := explainDB(s, w.DB); ok {
				predictions = append(predictions, p)
			}
		}
	}
	return predictions
}

func explainDB(s *model.Scenario, db int) (Prediction, bool) {
	p, flow, cohort := Prediction{DB: db}, Flow{}, 0.0
	for i := range s.Workloads {
		w := &s.Workloads[i]
		share, mean, _ := dist.Finite(w.TTL)
		if w.DB != db || share == 0 && w.AtStart.TTL == nil {
			continue
		}
		if w.Requests() > w.Writes || w.Writes > 0 && (w.Keys > 0 || !w.Pace.Constant(s.Duration)) || w.Align > 0 || w.AtStart.Given {
			return p, false
		}
		flow.Lapsing += w.Writes * share
		flow.Passing += w.Writes * share * (mean/1000 + w.Jitter.Seconds()/2)

		shortest := math.Inf(1)
		for _, a := range w.TTL.Atoms() {
			shortest = min(shortest, a.Value/1000)
		}
		switch _, fixed := w.TTL.(dist.Fixed); {
		case w.Preload == 0:
		case shortest > s.Duration.Seconds():
			flow.Resting += float64(w.Preload) * share
		case fixed && w.Jitter == 0 && (cohort == 0 || p.Deadline == shortest):
			cohort, p.Deadline = cohort+float64(w.Preload), shortest
		default:
			return p, false
		}
	}
	ok := false
	switch {
	case cohort > 0 && flow.Lapsing == 0:
		p.Drain, ok = NewDrain(s, flow.Resting+cohort, cohort)
	case cohort == 0:
		p.Steady, ok = NewSteady(s, flow)
	}
	return p, ok
}
