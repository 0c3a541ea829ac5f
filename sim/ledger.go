package sim

import (
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
)

// A ledger finds out how much was dead at any moment without ever scanning the keyspace.
//
// It works in hindsight: when a dead key goes, the ledger learns that it was dead from its
// deadline until now, and credits every moment of interest in between. Those still stored are
// credited at the end.
type ledger struct {
	e     *engine.Engine
	zero  engine.Millis
	names []string

	books []book // by workload

	sampleMillis     engine.Millis
	taken            int64 // samples so far
	grid             grid
	peak, limit, end moment
}

// An amount is some dead keys and members.
type amount struct{ keys, members, bytes, memberBytes int64 }

// A book is one workload's part of the ledger. Arrays of two are for keys, then members.
type book struct {
	changes     []amount // from each sample to the next
	waits       [2]waits
	reclaimed   [2][engine.Overwritten + 1]int64
	liveEvicted int64
}

// A moment is a state whose dead are still being learnt.
type moment struct {
	at    engine.Millis // 0 if it has not come
	state State
	dead  []amount
}

func newLedger(names []string, zero, duration, sample time.Duration) *ledger {
	l := &ledger{
		zero: engine.MillisAt(zero), names: names,
		books: make([]book, len(names)), sampleMillis: engine.MillisAt(sample), grid: newGrid(engine.MillisAt(duration)),
	}
	for i := range l.books {
		l.books[i].changes = make([]amount, duration/sample+2)
	}
	for _, m := range [...]*moment{&l.peak, &l.limit, &l.end} {
		m.dead = make([]amount, len(names))
	}
	return l
}

// forget drops what happened in the warm-up.
func (l *ledger) forget() {
	for i := range l.books {
		l.books[i] = book{changes: l.books[i].changes}
	}
	l.grid.harm, l.limit.at = nil, 0
}

// now returns the time of the event in hand, since time 0.
func (l *ledger) now() engine.Millis { return engine.MillisAt(l.e.Time()) - l.zero }

func kindOf(r *engine.Removal) int {
	if r.Member {
		return 1
	}
	return 0
}

func (l *ledger) removed(r *engine.Removal) {
	b, now := &l.books[r.Class], l.e.Now()
	switch count := r.Weight * int64(len(r.Deadlines)); {
	case r.Dead:
		b.reclaimed[kindOf(r)][r.Cause] += count
		b.waits[kindOf(r)].ended.record(now, r.Deadlines, r.Weight)
	case r.Cause == engine.Evicted:
		b.liveEvicted += count
		l.grid.harmAt(l.now()).evicted += count
	}
	if r.Dead || r.KeyDeadline < now {
		l.credit(r)
	}
}

// credit counts r as dead from its deadlines until now, at each moment of interest.
func (l *ledger) credit(r *engine.Removal) {
	bytes := r.Bytes * r.Weight
	switch {
	case !r.Member:
		l.creditFrom(r.Class, r.Deadlines, &amount{keys: r.Weight, bytes: bytes})
	case r.KeyDeadline >= r.Deadlines[0]:
		l.creditFrom(r.Class, r.Deadlines, &amount{members: r.Weight, bytes: bytes, memberBytes: bytes})
	default:
		// Its bytes died with its key, before it did.
		l.creditFrom(r.Class, []engine.Millis{r.KeyDeadline}, &amount{bytes: bytes})
		if r.Dead {
			l.creditFrom(r.Class, r.Deadlines, &amount{members: r.Weight, memberBytes: bytes})
		}
	}
}

func (a *amount) add(b *amount, times int64) {
	a.keys += times * b.keys
	a.members += times * b.members
	a.bytes += times * b.bytes
	a.memberBytes += times * b.memberBytes
}

func (l *ledger) creditFrom(class engine.Class, deadlines []engine.Millis, a *amount) {
	earliest := slices.Min(deadlines)
	for _, m := range [...]*moment{&l.peak, &l.limit, &l.end} {
		if earliest < m.at {
			m.dead[class].add(a, countBefore(deadlines, m.at))
		}
	}
	if l.taken == 0 {
		return
	}
	if lastSample := l.zero + engine.Millis(l.taken-1)*l.sampleMillis; earliest < lastSample {
		changes := l.books[class].changes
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

// observe fills in what the server itself knows of its state.
func (l *ledger) observe(s *State) {
	memory := l.e.Memory()
	keys, withTTL := l.e.Keys()
	*s = State{
		TimeS: max(0, l.e.Time()-time.Duration(l.zero)*time.Millisecond).Seconds(), Workloads: s.Workloads[:0],
		DBSize: float64(keys), KeysWithTTL: float64(withTTL),
		UsedMemory: float64(memory.Used), OverheadBytes: float64(memory.Overhead()),
	}
	s.Workloads = slices.Grow(s.Workloads, len(l.names))
	for i, name := range l.names {
		held := l.e.ClassStats(engine.Class(i))
		s.Members += float64(held.Members)
		s.Workloads = append(s.Workloads, Holding{Name: name, Keys: float64(held.Keys), Bytes: float64(held.Bytes), Members: float64(held.Members)})
	}
}

func (l *ledger) mark(m *moment) {
	m.at = engine.MillisAt(l.e.Time())
	l.observe(&m.state)
	clear(m.dead)
}

func (l *ledger) peaked() { l.mark(&l.peak) }

func (l *ledger) full() {
	if l.limit.at == 0 {
		l.mark(&l.limit)
	}
}

// setDead completes a state, given each workload's dead.
func (s *State) setDead(dead []amount) {
	for i, a := range dead {
		w := &s.Workloads[i]
		// Members' bytes are shares of an allocation that is rounded, and need not add up to it.
		w.DeadKeys, w.DeadMembers, w.DeadBytes = float64(a.keys), float64(a.members), min(float64(a.bytes), w.Bytes)
		s.DeadKeys += w.DeadKeys
		s.DeadMembers += w.DeadMembers
		s.DeadBytes += w.DeadBytes
		s.DeadMemberBytes += min(float64(a.memberBytes), w.DeadBytes)
	}
	s.LiveKeys = s.DBSize - s.DeadKeys
	s.LiveBytes = s.UsedMemory - s.OverheadBytes - s.DeadBytes
	if s.KeysWithTTL > 0 {
		s.ExpiredFraction = s.DeadKeys / s.KeysWithTTL
	}
}

// stillWaiting takes in something that is dead and stored at the end.
func (l *ledger) stillWaiting(r *engine.Removal) {
	if r.Deadlines[0] < l.end.at {
		l.books[r.Class].waits[kindOf(r)].waiting.record(l.end.at, r.Deadlines, r.Weight)
	}
	l.credit(r)
}

// complete fills in the dead of every sample.
func (l *ledger) complete(samples []Sample) {
	dead := make([]amount, len(l.books))
	for row := range samples {
		for i := range dead {
			dead[i].add(&l.books[i].changes[row], 1)
		}
		samples[row].setDead(dead)
	}
}

func (l *ledger) reclaimed(kind int) Reclaimed {
	var r Reclaimed
	for i := range l.books {
		by := &l.books[i].reclaimed[kind]
		r.Cycle += float64(by[engine.ByCycle])
		r.Read += float64(by[engine.ByRead])
		r.Write += float64(by[engine.ByWrite] + by[engine.Deleted] + by[engine.Unlinked] + by[engine.Overwritten])
		r.Scan += float64(by[engine.ByScan])
		r.Eviction += float64(by[engine.Evicted])
		r.Restart += float64(by[engine.Dropped])
	}
	r.Total = r.Cycle + r.Read + r.Write + r.Scan + r.Eviction + r.Restart
	return r
}
