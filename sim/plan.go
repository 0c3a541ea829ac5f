package sim

import (
	"math"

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

// ScaleError returns how far the dead counts of a scaled result may be from those of a full one, as
// shares. On average that is two standard errors of the sample, plus the time between a scaled
// table's turns. At any one moment there is more, because its turns are fewer and longer.
func (r *Result) ScaleError() (onAverage, atAMoment float64) {
	s := &r.Summary.Mean
	dead := max(s.PeakDeadKeys, s.Peak.DeadMembers, s.End.DeadMembers)
	if r.Plan.Scale == 1 || dead == 0 {
		return 0, 0
	}
	scale, sampledDead := float64(r.Plan.Scale), 0.0
	for i, stride := range r.Plan.Strides {
		if peak, end := s.Peak.Workloads[i], s.End.Workloads[i]; stride > 1 {
			sampledDead += max(peak.DeadKeys+peak.DeadMembers, end.DeadKeys+end.DeadMembers)
		}
	}
	turn := scale / float64(r.Scenario.Config.Hz)
	if r.KeyLatency.Lapsed() == 0 && !r.Scenario.Profile.Members.Sampled {
		turn = 0 // Redis's member expiry keeps its timing
	}
	ofSweep := turn / max(2*r.Latency.P50.Seconds, turn, 1e-3)
	onAverage = 2*math.Sqrt(sampledDead*scale/float64(r.Runs))/dead + ofSweep
	return min(1, onAverage), min(1, onAverage+1.5*math.Sqrt(ofSweep))
}
