package metrics

import "github.com/ttlsim/ttlsim/engine"

// A grid follows the dead at instants that depend only on the run's length, so that peaks and
// means do not change with the sampling interval. Its step is a power of ten milliseconds.
type grid struct {
	step    engine.Millis
	changes []struct{ keys, bytes int64 }
	harm    []harm // after each instant; nil until there is some

	// The first instant after the present, remembered because the present moves slowly.
	next     int64
	nextTime engine.Millis
}

type harm struct{ evicted, rejected int64 }

const maxGridSteps = 100_000

func newGrid(duration engine.Millis) grid {
	g := grid{step: 1}
	for duration/g.step > maxGridSteps {
		g.step *= 10
	}
	g.changes = make([]struct{ keys, bytes int64 }, duration/g.step+2)
	return g
}

func (g *grid) moveTo(now engine.Millis) {
	if now >= g.nextTime {
		g.next = firstAfter(now, g.step)
		g.nextTime = engine.Millis(g.next) * g.step
	}
}

func (g *grid) credit(deadlines []engine.Millis, zero, now engine.Millis, a *Amount) {
	g.moveTo(now)
	changes, step, last := g.changes, g.step, g.nextTime-g.step
	for _, deadline := range deadlines {
		from := &changes[firstAfter(min(deadline-zero, last), step)]
		from.keys += a.Keys
		from.bytes += a.Bytes
	}
	changes[g.next].keys -= a.Keys * int64(len(deadlines))
	changes[g.next].bytes -= a.Bytes * int64(len(deadlines))
}

func (g *grid) harmAt(now engine.Millis) *harm {
	if g.harm == nil {
		g.harm = make([]harm, len(g.changes))
	}
	g.moveTo(max(now, 0))
	return &g.harm[g.next-1]
}

// A Course is the figures that follow the dead over the whole run.
type Course struct {
	PeakDeadKeys, PeakDeadBytes float64
	MeanDeadKeys, MeanDeadBytes float64
	LateDeadBytes               float64 // the mean over the last third

	// The live keys evicted and the writes refused while something was dead, and its mean size then.
	EvictedWhileDead, RejectedWhileDead, DeadBytesAtTheTime float64
}

// Course sums up a run that is over.
func (l *Ledger) Course() (s Course) {
	g := &l.grid
	var keys, bytes float64
	instants := g.changes[:len(g.changes)-1]
	late := (len(instants) + 2) / 3
	for i, change := range instants {
		keys += float64(change.keys)
		bytes += float64(change.bytes)
		s.PeakDeadKeys, s.PeakDeadBytes = max(s.PeakDeadKeys, keys), max(s.PeakDeadBytes, bytes)
		s.MeanDeadKeys += keys
		if s.MeanDeadBytes += bytes; i >= len(instants)-late {
			s.LateDeadBytes += bytes / float64(late)
		}
		if g.harm != nil && bytes > 0 {
			s.EvictedWhileDead += float64(g.harm[i].evicted)
			s.RejectedWhileDead += float64(g.harm[i].rejected)
			s.DeadBytesAtTheTime += bytes * float64(g.harm[i].evicted+g.harm[i].rejected)
		}
	}
	s.MeanDeadKeys /= float64(len(instants))
	s.MeanDeadBytes /= float64(len(instants))
	s.DeadBytesAtTheTime /= max(1, s.EvictedWhileDead+s.RejectedWhileDead)
	return s
}
