package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// AtStart is how a workload's keys stand at time 0, where they were written before the run.
type AtStart struct {
	Given bool
	// Was is the workload as it wrote those keys: without the changes that begin at time 0.
	Was *Workload

	TTL, MemberTTL dist.Dist // the time left; nil means as for a write
	Idle           dist.Dist // milliseconds since a key was last used; may be nil
	Uses           dist.Dist // its LFU counter; may be nil

	Dead int64 // keys, beside those preloaded
	// Unswept is the time since the cycle's cursor passed, over the stretches of the table. The
	// ages of the dead and their places both follow from it.
	Unswept dist.Dist
}

// AsPreloaded returns the workload with the sizes and TTLs that its preloaded keys have.
func (w *Workload) AsPreloaded() *Workload {
	loaded := *cmp.Or(w.AtStart.Was, w)
	if loaded.AtStart = w.AtStart; w.AtStart.TTL != nil {
		loaded.TTL, loaded.Jitter, loaded.Align = w.AtStart.TTL, 0, 0
	}
	if w.AtStart.MemberTTL != nil {
		loaded.MemberTTL, loaded.Jitter, loaded.Align = w.AtStart.MemberTTL, 0, 0
	}
	return &loaded
}

// CarriesOn reports whether the scenario starts from a server that was already running.
func (s *Scenario) CarriesOn() bool {
	return s.Origin.Server != "" || slices.ContainsFunc(s.Workloads, func(w Workload) bool { return w.AtStart.Given })
}

// keptByStoredKeys lists the fields of which a change leaves stored keys as they are, each with its
// value when it is not written.
var keptByStoredKeys = map[string]string{
	"ttl": "none", "member-ttl": "none", "jitter": "0s", "align": "none", "db": "0", "value": "", "members": "", "member": "m{n}",
}

// readAtStart is given the whole workload.
func (s *Scenario) readAtStart(workload entry, w *Workload) {
	e, start := workload.child("at-start", workload.Get("at-start")), &w.AtStart
	*start = AtStart{Given: true, Was: s.readWas(workload, e.Get("was"))}
	timeLeft := func(to *dist.Dist, written dist.Dist) func(entry) {
		return func(e entry) {
			if strings.EqualFold(e.Text, "steady") {
				*to = dist.Residual(written)
			} else {
				*to = e.ttl()
			}
		}
	}
	counter := func(e entry) float64 { return float64(e.count(0, 255)) }
	e.read(readers{
		"ttl": timeLeft(&start.TTL, start.Was.TTL), "member-ttl": timeLeft(&start.MemberTTL, start.Was.MemberTTL),
		"dead":    func(e entry) { start.Dead = e.count(0, MaxKeys) },
		"unswept": func(e entry) { start.Unswept = e.ttl() },
		"idle":    func(e entry) { start.Idle = e.time() },
		"uses":    func(e entry) { start.Uses = e.spread(counter) },
		"was":     func(entry) {},
	})
	if start.MemberTTL != nil && !start.Was.HasMemberTTL() {
		e.failField("member-ttl", `add "member-ttl" to the workload too`)
	}
	if start.Unswept = cmp.Or[dist.Dist](start.Unswept, dist.Fixed(1)); dist.Mean(start.Unswept) > float64(MaxDuration.Milliseconds()) {
		e.failField("unswept", "use times up to %s", FormatDuration(MaxDuration))
	}
	if s.steady(e) {
		s.startSteadily(e, w)
	}
}

// readWas reads a workload again, with some fields as they were before time 0.
func (s *Scenario) readWas(workload entry, was *yamldoc.Node) *Workload {
	if was != nil {
		for _, f := range workload.child("was", was).pairs("{ttl: 1h}") {
			if _, ok := keptByStoredKeys[yamldoc.Plain(f.Name)]; !ok {
				workload.d.failAt(f.Where, "unknown field %q; %s", f.Name, Suggest(f.Name, slices.Sorted(maps.Keys(keptByStoredKeys))))
			}
			workload.Node, _ = workload.With([]string{f.Name}, f.Value) // it is a mapping
		}
	}
	return new(s.readFields(workload))
}

// startSteadily replaces the keys that a workload has now by those that its traffic would have left.
// Keys that no traffic replaces stay, and those that pile up for ever start to at time 0.
func (s *Scenario) startSteadily(e entry, w *Workload) {
	switch w.AtStart.Dead = 0; {
	case w.PilesUp():
		w.Pace.Start = max(w.Pace.Start, time.Millisecond)
		e.d.notes = append(e.d.notes, fmt.Sprintf("workload %q grows for ever and has no steady state, so it starts as it is now", w.Name))
	case w.Writes > 0 || w.Fill:
		w.Preload, w.AtStart = 0, AtStart{}
	}
}

// PilesUp reports whether the workload keeps adding keys, or members, that nothing but eviction
// will ever remove.
func (w *Workload) PilesUp() bool {
	forEver := func(ttl dist.Dist) bool { return math.IsInf(dist.Mean(ttl), 1) }
	membersStay := w.Type == profile.String || forEver(w.MemberTTL)
	newKeys := w.Writes > 0 && w.Keys == 0 && w.Deleted.Share < 1
	newMembers := w.MemberWrites > 0 && w.MemberPool == 0 || w.Writes > 0 && !w.Type.Keyed() && w.Type != profile.String
	return w.Pace.Stop == Forever && w.Deletes == 0 && forEver(w.TTL) && membersStay && (newKeys || newMembers && w.MaxMembers == 0)
}
