package sim

import (
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
)

// A Plan is how a scenario will be simulated: its scale, its warm-up, and what that will take.
type Plan = scale.Plan

// MaxScale is the most real keys that one may stand for.
const MaxScale = scale.MaxScale

// NewPlan chooses the scale, and refuses a job that is too large.
func NewPlan(s *model.Scenario, o Options) (Plan, error) {
	return scale.NewPlan(s, scale.Options{Scale: o.Scale, Runs: o.Runs, FullWork: o.FullWork, Limits: o.limits()})
}

func (o Options) limits() scale.Limits { return scale.Limits{MaxWork: o.MaxWork, MaxBytes: o.MaxBytes} }
