package engine

import (
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/evict"
)

// A task is something that wakes the server of its own accord.
type task uint8

const (
	tick task = iota
	eviction
	fastCycle
	tasks
)

// work has, for each task, what it does. That returns when the task is next due. Of tasks that
// are due together, the first goes first. Every waking ends with the chance of a fast cycle.
var work = [tasks]func(*Engine) time.Duration{
	tick:      (*Engine).tick,
	eviction:  func(e *Engine) time.Duration { return e.dueAfter(e.evictor.Pass()) },
	fastCycle: func(*Engine) time.Duration { return clock.NotDue },
}

func (e *Engine) startTasks(start time.Duration) {
	e.keys.Clock.Arrive(start)
	for t := range e.tasks {
		e.tasks[t] = clock.NotDue
	}
	e.schedule(tick, start+1+time.Duration(e.keys.Rand.Int64N(int64(e.tickPeriod()))))
}

func (e *Engine) schedule(t task, due time.Duration) {
	e.tasks[t] = due
	e.next = slices.Min(e.tasks[:])
}

// Now returns the server's clock.
func (e *Engine) Now() Millis { return e.keys.Clock.Now() }

// Pin makes Now read as it did a moment ago, until the server next does some work or time moves on.
func (e *Engine) Pin(now Millis) { e.keys.Clock.Pin(now) }

// Time returns the instant last advanced to. The server's clock is ahead of it while it is busy.
func (e *Engine) Time() time.Duration { return e.keys.Clock.Due() }

// NextEvent returns when the server will next do something of its own accord.
func (e *Engine) NextEvent() time.Duration { return e.next }

// AdvanceTo moves time forward to t, running everything that falls due before t.
func (e *Engine) AdvanceTo(t time.Duration) {
	if t > e.next {
		e.runUntil(t)
	}
	e.keys.Clock.Arrive(t)
}

func (e *Engine) runUntil(t time.Duration) {
	for c := &e.keys.Clock; e.next < t; {
		due := slices.Index(e.tasks[:], e.next)
		c.Arrive(e.next)
		c.Hold()
		e.tasks[due] = work[due](e)
		e.schedule(fastCycle, e.cycle.BeforeWaiting())
		c.Release()
	}
}

func (e *Engine) tick() time.Duration {
	ticks := e.cycle.Tick(e.mostTicksAtOnce())
	e.defrag.Tick(e.cycle.Hz)
	e.keys.MaintainTables(e.cycle.Hz, ticks)
	e.keys.Heap.Tick(e.Time(), e.Memory().Used, e.keys.Books.Traffic(), e.saver.Tick())
	return e.keys.Clock.Reached() + time.Duration(ticks)*(e.tickPeriod()+e.keys.Profile.Costs.Wakeup)
}

// mostTicksAtOnce is 1 unless the run is scaled, and only the cycle has work. Whatever comes up meanwhile
// waits for at most a second, and no longer than the scale blurs it anyway.
func (e *Engine) mostTicksAtOnce() int {
	const scalePerTick = 8
	if ks := &e.keys; ks.Scale < 2*scalePerTick || ks.Books.Forked || ks.Config.Defrag.On || ks.Rehashing() {
		return 1
	}
	return min(e.cycle.Hz, int(e.keys.Scale/scalePerTick))
}

func (e *Engine) tickPeriod() time.Duration { return time.Duration(1000/e.cycle.Hz) * time.Millisecond }

// MakeRoom is the check before every command: it evicts down to maxmemory. If it reports false,
// there was nothing to evict, and commands that may add memory must be refused.
func (e *Engine) MakeRoom() bool { return e.keys.Books.MaxMemory == 0 || e.checkRoom() }

func (e *Engine) checkRoom() bool {
	room := e.keys.Books.HasRoomFor(0) || e.evictNow()
	e.keys.Books.Checked()
	return room
}

func (e *Engine) evictNow() bool {
	if e.onFull != nil {
		e.onFull()
	}
	if e.keys.Config.Policy.Victim == config.NoVictim {
		return false
	}
	outcome := e.evictor.Pass()
	e.schedule(eviction, e.dueAfter(outcome))
	return outcome != evict.Nothing
}

// dueAfter has a pass that ran out of time carry on as soon as clients have had their turn.
func (e *Engine) dueAfter(outcome evict.Outcome) time.Duration {
	if outcome == evict.OutOfTime {
		return e.keys.Clock.Reached()
	}
	return clock.NotDue
}

// Settle makes it as if the keys written so far had been loaded long ago: tables have finished
// resizing, the expire cursors are anywhere, and loading took no time.
func (e *Engine) Settle() {
	for e.tasks[eviction] != clock.NotDue {
		e.schedule(eviction, work[eviction](e))
	}
	e.keys.Settle()
	e.keys.Clock.Forgive()
	e.saver.Reset()
	e.keys.Books.ForgetPeak()
}
