// Package model says what is simulated: scenarios, and how they are read and checked.
package model

import (
	"math"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/dist"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Forever is the stop time of something that does not stop.
const Forever = time.Duration(math.MaxInt64)

// A Scenario is a checked scenario file. docs/scenarios.md describes each field.
type Scenario struct {
	Source  *Document
	Notes   []string // what the user should know about how it was read
	Profile profile.Profile
	Config  config.Config

	Duration, Sample time.Duration
	TimeOfDay        time.Duration
	SteadyStart      bool
	Epoch            engine.Millis // the clock at time 0, if a trace or a dump decides it
	runOn            time.Duration

	Clients  int
	LoopRate float64 // event loop turns a second; negative means one for each command
	Shards   int
	Replica  *Replica

	Workloads []Workload
	Scans     []Scan
	Timeline  []Event // in order of time
}

// A Replica follows the primary.
type Replica struct{ Delay time.Duration }

// A Workload is a class of keys and the traffic to them. Rates are per second.
type Workload struct {
	Name string
	DB   int
	Type profile.Kind
	Key  Pattern

	Value        dist.Dist // bytes of text
	IntegerValue *int64    // instead of text
	TTL          dist.Dist // milliseconds
	Jitter       time.Duration
	Align        time.Duration

	Preload                int64
	Keys                   int64
	Zipf                   float64
	Writes, Reads, Deletes float64
	Fill, Sliding          bool
	Pace                   Pace
	AtStart                AtStart
	Replay                 *Replay // instead of generated traffic

	Members                   int64     // written with each key; their mean, if it varies
	Lengths                   dist.Dist // how it varies; nil if it does not
	MemberSizes               dist.Dist // bytes in a member's name, in place of Member; nil if that is a pattern
	Score                     *float64  // a typical one; nil for the time of the write
	Member                    Pattern
	MemberTTL                 dist.Dist
	MemberPool                int64
	MaxMembers                int64 // beyond which the oldest go; 0 for no cap
	NamedElements             bool  // a list's or a stream's members are as Member says, and not Value
	MemberWrites, MemberReads float64
	SideIndex                 time.Duration // between cleanups; 0 for native member TTLs
}

// AtStart is how a workload's keys stand at time 0, where that differs from freshly written.
type AtStart struct {
	TTL, MemberTTL dist.Dist // the time left; nil means as for a write

	Dead int64 // keys, beside those preloaded
	// Unswept is the time since the cycle's cursor passed, over the stretches of the table. The
	// ages of the dead and their places both follow from it.
	Unswept dist.Dist
}

// AsPreloaded returns the workload with the TTLs that its preloaded keys have.
func (w *Workload) AsPreloaded() *Workload {
	loaded := *w
	if w.AtStart.TTL != nil {
		loaded.TTL, loaded.Jitter, loaded.Align = w.AtStart.TTL, 0, 0
	}
	if w.AtStart.MemberTTL != nil {
		loaded.MemberTTL, loaded.Jitter, loaded.Align = w.AtStart.MemberTTL, 0, 0
	}
	return &loaded
}

// Requests returns the workload's requests a second, before its Pace.
func (w *Workload) Requests() float64 {
	return w.Writes + w.Reads + w.Deletes + w.MemberWrites + w.MemberReads
}

// HasMemberTTL reports whether any member gets a deadline.
func (w *Workload) HasMemberTTL() bool { return w.MemberTTL != dist.Dist(dist.None) }

// A Scan is a client that calls SCAN in a loop.
type Scan struct {
	DB          int
	Calls       float64
	Count       int
	Start, Stop time.Duration
}

// An Event is one entry of the timeline.
type Event struct {
	At      time.Duration
	Label   string
	Then    *Scenario // the settings and workloads from now on, if they change
	Loads   []Load
	Restart bool
}

// A Load is a batch of keys written at once.
type Load struct {
	Workload int
	Keys     int64
}

// A Phase is a stretch of the run in which settings and workloads stay the same.
type Phase struct {
	From, To time.Duration
	*Scenario
}

// Phases cuts the run at each timeline entry that changes something.
func (s *Scenario) Phases() []Phase {
	phases := []Phase{{0, s.Duration, s}}
	for _, event := range s.Timeline {
		if event.Then != nil && event.At < s.Duration {
			phases[len(phases)-1].To = event.At
			phases = append(phases, Phase{event.At, s.Duration, event.Then})
		}
	}
	return phases
}

// Rows returns the number of samples.
func (s *Scenario) Rows() int { return int(s.Duration/s.Sample) + 1 }

// HasMembers reports whether any workload may hold collections.
func (s *Scenario) HasMembers() bool {
	for i := range s.Workloads {
		if w := &s.Workloads[i]; w.Type != profile.String || w.Replay != nil && (w.Replay.Commands() || w.Replay.Dump != nil && w.Replay.Dump.Collections > 0) {
			return true
		}
	}
	return false
}

// WorkloadNames returns each workload's name.
func (s *Scenario) WorkloadNames() []string {
	names := make([]string, len(s.Workloads))
	for i := range s.Workloads {
		names[i] = s.Workloads[i].Name
	}
	return names
}
