package sim

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
)

// Settled is the last third of a run: where it has got to, if it was long enough to get there.
type Settled struct {
	UsedMemory float64 `json:"used_memory"`
	DeadBytes  float64 `json:"dead_bytes"`
	LostPerS   float64 `json:"live_keys_evicted_or_writes_rejected_per_s"`
	MissRatio  float64 `json:"miss_ratio"`
}

// Settling says whether, and when, memory stops moving.
type Settling struct {
	Outcome Outcome
	Seconds float64 // after which it stays within its last swings; the run's length if it has not settled
	// Grows names the workload that keeps it from ever settling, and BytesPerS is the pace.
	Grows     string
	BytesPerS float64
}

// Outcome is how a run's memory ends.
type Outcome uint8

const (
	Settles Outcome = iota
	StillMoving
	NeverSettles
)

// MarshalText names the outcome in JSON.
func (o Outcome) MarshalText() ([]byte, error) {
	return []byte([...]string{"yes", "not yet", "never"}[o]), nil
}

// A course is used_memory at instants that depend only on the run's length.
type course []float64

const (
	courseSteps = 120
	lateSteps   = courseSteps / 3
)

func (c course) late() []float64 { return c[courseSteps-lateSteps+1:] }

// lateStart is the counters at the start of the last third.
type lateStart struct{ lost, hits, misses float64 }

func (r *run) counts() lateStart {
	stats := r.e.Stats()
	c := lateStart{hits: float64(stats.Hits), misses: float64(stats.Misses)}
	for i := range r.scenario.Workloads {
		c.lost += float64(r.player.Counts(i).Rejected + r.ledger.Books[i].LiveEvicted)
	}
	return c
}

func (r *run) bytesHeld() []float64 {
	held := make([]float64, len(r.scenario.Workloads))
	for i := range held {
		held[i] = float64(r.e.ClassStats(engine.Class(i)).Bytes)
	}
	return held
}

func (r *run) followCourse() {
	if r.course = append(r.course, float64(r.e.Memory().Used)); len(r.course) == courseSteps-lateSteps+1 {
		r.lateStart, r.lateGain = r.counts(), r.bytesHeld()
	}
	if r.nextCourse = r.scenario.Duration / courseSteps * time.Duration(len(r.course)); len(r.course) > courseSteps {
		r.nextCourse = model.Forever
		floats.SubTo(r.lateGain, r.bytesHeld(), r.lateGain)
	}
}

func (r *run) settled(deadBytes float64) Settled {
	now := r.counts()
	misses := now.misses - r.lateStart.misses
	return Settled{
		UsedMemory: stat.Mean(r.course.late(), nil), DeadBytes: deadBytes,
		LostPerS:  (now.lost - r.lateStart.lost) / (r.scenario.Duration.Seconds() / 3),
		MissRatio: misses / max(1, misses+now.hits-r.lateStart.hits),
	}
}

// settling judges the mean course of some runs. A leak's pace is that of its own workloads, as the rest may
// be filling or draining.
func (c course) settling(s *model.Scenario, lateGain []float64) Settling {
	const near = 0.01 // of the level
	late, step := c.late(), s.Duration.Seconds()/courseSteps
	level, low, high := stat.Mean(late, nil), slices.Min(late), slices.Max(late)
	drift := stat.Mean(late[lateSteps/2:], nil) - stat.Mean(late[:lateSteps/2], nil)
	out, outlook := Settling{Outcome: StillMoving, Seconds: s.Duration.Seconds()}, scale.OutlookOf(s)
	switch {
	case outlook.Grows != "":
		out.Outcome, out.Grows = NeverSettles, outlook.Grows
		for _, i := range outlook.Piling {
			out.BytesPerS += lateGain[i] / (step * lateSteps)
		}
	// A steady drift would move the mean by half of the whole swing.
	case outlook.Needs <= s.Duration && math.Abs(drift) <= max(near*level, (high-low)/3):
		out.Outcome, out.Seconds = Settles, 0
		for i, bytes := range c {
			if bytes < low-near*level || bytes > high+near*level {
				out.Seconds = float64(i+1) * step
			}
		}
	}
	return out
}

// LongEnough returns a length of run, no less than the scenario's own, in which memory should settle
// or, if it never will, double. It is cut short where a run would be more than that much work.
func LongEnough(s *model.Scenario, atLeast time.Duration, o Options, mostWork float64) time.Duration {
	outlook := scale.OutlookOf(s)
	if outlook.Grows == "" {
		outlook.Needs += outlook.Needs / 2 // the last third is what counts
	}
	longer := *s
	for wanted := max(atLeast, outlook.Needs); wanted > s.Duration; wanted = wanted * 2 / 3 {
		longer.Duration = model.RoundUp(wanted)
		longer.Sample = longer.Duration / 300
		if plan, err := NewPlan(&longer, o); err == nil && plan.Work <= mostWork {
			return longer.Duration
		}
	}
	return s.Duration
}

// GrowsForEver reports whether a scenario's memory will never settle.
func GrowsForEver(s *model.Scenario) bool { return scale.OutlookOf(s).Grows != "" }
