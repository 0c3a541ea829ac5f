package model

import (
	"slices"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// opened has the document's Files look through the file that an entry names.
func opened[T any](s *Scenario, e entry, open func(Files, string) (*T, error)) *T {
	if e.scalar(); s.Source.Files == nil {
		e.fail("this scenario may not name files")
	}
	if e.d.err != nil {
		return nil
	}
	file, err := open(s.Source.Files, e.Text)
	e.d.err = err
	return file
}

func (w *Workload) replay() *Replay {
	if w.Replay == nil {
		w.Replay = &Replay{}
	}
	return w.Replay
}

// sameSitting is how soon after a dump a capture may start and still be taken to carry on from it.
const sameSitting = 10 * time.Minute

func (s *Scenario) checkReplay(e entry, w *Workload) {
	r, allowed := w.Replay, []string{"name", "trace", "dump"}
	if r.Trace != nil && !r.Trace.Commands {
		allowed = append(allowed, "db", "rate", "ttl", "jitter", "align", "fill")
	}
	for _, f := range e.Fields {
		if !slices.Contains(allowed, yamldoc.Plain(f.Name)) {
			e.failField(f.Name, "this does not apply to these files; the workload takes only %s", strings.Join(allowed, ", "))
		}
	}
	r.OwnTTL = e.Get("ttl") != nil
	switch {
	case r.Trace == nil && r.Dump == nil:
		e.failField("rate", `this paces a trace, so add "trace"`)
	case s.Replay() != nil:
		e.fail("only one workload may come from a trace or a dump")
	case s.steady(e):
		e.fail("a trace or a dump has no steady start; remove steady-start")
	case w.Fill && !r.OwnTTL:
		e.failField("fill", `a read does not say what TTL its key had, so add "ttl"`)
	}
	if r.Dump != nil {
		s.checkDump(e, r.Dump)
	}
	if r.Trace != nil {
		s.placeTrace(e, r)
	}
}

func (s *Scenario) checkDump(e entry, d *Dump) {
	if d.MemberTTLs && !s.Profile.Members.HashTTL {
		e.failField("dump", "it has TTLs on hash fields, and %s has none; choose a later server", s.Profile.Name)
	}
	s.checkDB(e.child("dump", e.Get("dump")), d.HighestDB)
	s.Epoch, e.d.notes = d.SavedAt, append(e.d.notes, d.Notes...)
}

// placeTrace works out when the trace starts and ends.
func (s *Scenario) placeTrace(e entry, r *Replay) {
	t, span := r.Trace, r.Trace.Span
	s.checkDB(e.child("trace", e.Get("trace")), t.HighestDB)
	e.d.notes = append(e.d.notes, t.Notes...)
	switch {
	case span == 0 && r.Rate == 0:
		e.d.failAt(t.Name, "this trace has no times; say how many requests come a second, with --rate or the workload's rate")
	case span == 0:
		span = time.Duration(min(float64(t.Requests)/r.Rate, MaxDuration.Seconds()) * float64(time.Second))
	case r.Rate > 0:
		e.failField("rate", "this trace has its own times; remove the rate")
	}
	gap := time.Duration(t.StartsAt-s.Epoch) * time.Millisecond
	switch {
	case t.StartsAt == 0:
	case r.Dump == nil:
		s.Epoch = t.StartsAt
	case gap > -span && gap <= sameSitting:
		r.From = gap // what came before the dump is in it, and is passed over
	default:
		s.Epoch = t.StartsAt
		e.d.notes = append(e.d.notes, "the dump was not saved near the time of the capture, so it is taken as the state at the capture's start")
	}
	r.To = r.From + span
}

// checkDuration lets a trace say how long the run is.
func (s *Scenario) checkDuration(root entry) {
	r := s.Replay()
	traced := r != nil && r.Trace != nil
	switch {
	case root.Get("run-on") != nil && (!traced || s.Duration > 0):
		root.failField("run-on", `this is the time to run after a trace ends, so it needs a trace and no "duration"`)
	case s.Duration == 0 && !traced:
		root.fail(`add "duration", which is required`)
	case s.Duration == 0:
		s.Duration = min(MaxDuration, (r.To+time.Millisecond-1).Truncate(time.Millisecond)+s.runOn)
	case traced && s.Duration < r.To:
		root.d.notes = append(root.d.notes, "the run ends before the trace, which lasts "+FormatDuration(r.To.Round(time.Second)))
	}
}
