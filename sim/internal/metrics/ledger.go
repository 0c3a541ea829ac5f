// Package metrics measures what a server cannot: how much is dead, and how long it waits.
package metrics

import (
	"iter"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
)

// A Ledger finds out how much was dead at any moment without ever scanning the keyspace.
//
// It works in hindsight: when a dead key goes, the ledger learns that it was dead from its
// deadline until now, and credits every moment of interest in between. Those still stored are
// credited at the end.
type Ledger struct {
	Engine *engine.Engine
	zero   engine.Millis

	Books []Book // by workload

	sampleMillis     engine.Millis
	taken            int64 // samples so far
	grid             grid
	Peak, Limit, End Moment
}

// An Amount is some dead keys and members.
type Amount struct{ Keys, Members, Bytes, MemberBytes int64 }

// A Book is one workload's part of the ledger. Arrays of two are for keys, then members.
type Book struct {
	changes     []Amount // from each sample to the next
	Waits       [2]Waits
	Reclaimed   [2][engine.Overwritten + 1]int64
	LiveEvicted int64
}

// A Moment is an instant whose dead are still being learnt.
type Moment struct {
	Dead []Amount // by workload
	at   engine.Millis
}

// Came reports whether the moment has been marked.
func (m *Moment) Came() bool { return m.at != 0 }

// NewLedger returns the ledger of a run whose clock reads zero at time 0. Its Engine must be set.
func NewLedger(workloads int, zero, duration, sample time.Duration) *Ledger {
	l := &Ledger{
		zero:  engine.MillisAt(zero),
		Books: make([]Book, workloads), sampleMillis: engine.MillisAt(sample), grid: newGrid(engine.MillisAt(duration)),
	}
	for i := range l.Books {
		l.Books[i].changes = make([]Amount, duration/sample+2)
	}
	for _, m := range [...]*Moment{&l.Peak, &l.Limit, &l.End} {
		m.Dead = make([]Amount, workloads)
	}
	return l
}

// Forget drops what happened in the warm-up.
func (l *Ledger) Forget() {
	for i := range l.Books {
		l.Books[i] = Book{changes: l.Books[i].changes}
	}
	l.grid.harm, l.Limit.at = nil, 0
}

// now returns the time of the event in hand, since time 0.
func (l *Ledger) now() engine.Millis { return engine.MillisAt(l.Engine.Time()) - l.zero }

func kindOf(r *engine.Removal) int {
	if r.Member {
		return 1
	}
	return 0
}

// Removed takes in something that has left.
func (l *Ledger) Removed(r *engine.Removal) {
	b, now := &l.Books[r.Class], l.Engine.Now()
	switch count := r.Weight * int64(len(r.Deadlines)); {
	case r.Dead:
		b.Reclaimed[kindOf(r)][r.Cause] += count
		b.Waits[kindOf(r)].End(now, r.Deadlines, r.Weight)
	case r.Cause == engine.Evicted:
		b.LiveEvicted += count
		l.grid.harmAt(l.now()).evicted += count
	}
	if r.Dead || r.KeyDeadline < now {
		l.credit(r)
	}
}

// credit counts r as dead from its deadlines until now, at each moment of interest.
func (l *Ledger) credit(r *engine.Removal) {
	bytes := r.Bytes * r.Weight
	switch {
	case !r.Member:
		l.creditFrom(r.Class, r.Deadlines, &Amount{Keys: r.Weight, Bytes: bytes})
	case r.KeyDeadline >= r.Deadlines[0]:
		l.creditFrom(r.Class, r.Deadlines, &Amount{Members: r.Weight, Bytes: bytes, MemberBytes: bytes})
	default:
		// Its bytes died with its key, before it did.
		l.creditFrom(r.Class, []engine.Millis{r.KeyDeadline}, &Amount{Bytes: bytes})
		if r.Dead {
			l.creditFrom(r.Class, r.Deadlines, &Amount{Members: r.Weight, MemberBytes: bytes})
		}
	}
}

func (a *Amount) add(b *Amount, times int64) {
	a.Keys += times * b.Keys
	a.Members += times * b.Members
	a.Bytes += times * b.Bytes
	a.MemberBytes += times * b.MemberBytes
}

func (l *Ledger) creditFrom(class engine.Class, deadlines []engine.Millis, a *Amount) {
	earliest := slices.Min(deadlines)
	for _, m := range [...]*Moment{&l.Peak, &l.Limit, &l.End} {
		if earliest < m.at {
			m.Dead[class].add(a, countBefore(deadlines, m.at))
		}
	}
	if l.taken == 0 {
		return
	}
	if lastSample := l.zero + engine.Millis(l.taken-1)*l.sampleMillis; earliest < lastSample {
		changes := l.Books[class].changes
		for _, deadline := range deadlines {
			// One that died since the last sample is added and taken away at the same place.
			changes[firstAfter(min(deadline, lastSample)-l.zero, l.sampleMillis)].add(a, 1)
		}
		changes[l.taken].add(a, -int64(len(deadlines)))
	}
	l.grid.credit(deadlines, l.zero, l.now(), a)
}

func countBefore(deadlines []engine.Millis, t engine.Millis) (n int64) {
	for _, deadline := range deadlines {
		n += int64(uint64(deadline-t) >> 63)
	}
	return n
}

// firstAfter returns the number of the first multiple of step, from 0, that is later than t.
func firstAfter(t, step engine.Millis) int64 {
	if t < 0 {
		return 0
	}
	return int64(uint64(t)/uint64(step)) + 1
}

// Mark makes the present one of the moments of interest.
func (l *Ledger) Mark(m *Moment) {
	m.at = engine.MillisAt(l.Engine.Time())
	clear(m.Dead)
}

// Sampled tells the ledger that a sample has been taken now.
func (l *Ledger) Sampled() { l.taken++ }

// Refused notes writes that were refused now.
func (l *Ledger) Refused(count int64) { l.grid.harmAt(l.now()).rejected += count }

// StillWaiting takes in something that is dead and stored at the end.
func (l *Ledger) StillWaiting(r *engine.Removal) {
	if r.Deadlines[0] < l.End.at {
		l.Books[r.Class].Waits[kindOf(r)].LeaveWaiting(l.End.at, r.Deadlines, r.Weight)
	}
	l.credit(r)
}

// DeadAtSamples yields, once the run is over, each workload's dead at each sample.
func (l *Ledger) DeadAtSamples() iter.Seq2[int, []Amount] {
	return func(yield func(int, []Amount) bool) {
		dead := make([]Amount, len(l.Books))
		for row := range int(l.taken) {
			for i := range dead {
				dead[i].add(&l.Books[i].changes[row], 1)
			}
			if !yield(row, dead) {
				return
			}
		}
	}
}
