package engine

import (
	"math"
	"time"
)

// Millis is an instant in milliseconds since the Unix epoch, the unit of deadlines.
type Millis int64

// Never is the deadline of a key or member without a TTL.
const Never Millis = math.MaxInt64

// LatestTime is as far as the clock goes: the year 2200.
const LatestTime = 230 * 365 * 24 * time.Hour

// MillisAt returns the millisecond in which an instant falls.
func MillisAt(t time.Duration) Millis { return Millis(uint64(t) / uint64(time.Millisecond)) }

const never = time.Duration(math.MaxInt64)

// schedule is the server's event loop. Work takes virtual time, so there are two readings of it:
// when the thing in hand fell due, and when the server got round to it.
type schedule struct {
	due   time.Duration
	clock time.Duration
	now   Millis // clock, in the unit of deadlines

	next      time.Duration // the earliest of the three below
	nextTick  time.Duration
	nextFast  time.Duration
	nextEvict time.Duration

	clients  int
	loopTurn time.Duration // between the event loop turns that traffic causes
}

func (e *Engine) startClock(start time.Duration) {
	e.due, e.clock, e.now = start, start, MillisAt(start)
	e.nextTick = start + 1 + time.Duration(e.rng.Int64N(int64(e.tickPeriod())))
	e.nextFast, e.nextEvict = never, never
	e.reschedule()
}

// Now returns the server's clock.
func (e *Engine) Now() Millis { return e.now }

// Time returns the instant last advanced to. The server's clock is ahead of it while it is busy.
func (e *Engine) Time() time.Duration { return e.due }

// NextEvent returns when the server will next do something of its own accord.
func (e *Engine) NextEvent() time.Duration { return e.next }

// AdvanceTo moves time forward to t, running everything that falls due before t.
func (e *Engine) AdvanceTo(t time.Duration) {
	if t > e.next {
		e.runUntil(t)
	}
	e.arrive(t)
}

func (e *Engine) arrive(t time.Duration) {
	e.due = t
	e.clock = max(e.clock, t)
	e.now = MillisAt(e.clock)
}

func (e *Engine) runUntil(t time.Duration) {
	for e.next < t {
		e.arrive(e.next)
		switch e.next {
		case e.nextTick:
			e.tick()
		case e.nextEvict:
			e.evict()
		}
		e.beforeWaiting()
		e.reschedule()
	}
}

func (e *Engine) reschedule() { e.next = min(e.nextTick, e.nextFast, e.nextEvict) }

// spend charges CPU time.
func (e *Engine) spend(d time.Duration) {
	e.clock += d
	e.now = MillisAt(e.clock)
}

func (e *Engine) tick() {
	e.slowCycle()
	e.maintainTables()
	e.nextTick = e.clock + e.tickPeriod() + e.profile.Costs.Wakeup
}

func (e *Engine) tickPeriod() time.Duration { return time.Duration(1000/e.Hz()) * time.Millisecond }

// Hz returns the effective tick rate: with dynamic-hz, enough for 200 clients a tick.
func (e *Engine) Hz() int {
	hz := e.config.Hz
	for e.config.DynamicHz && e.clients/hz > 200 && hz < 500 {
		hz = min(2*hz, 500)
	}
	return hz
}

// SetClients sets the number of connected clients, which take memory and may raise hz.
func (e *Engine) SetClients(n int) {
	e.AddBaseMemory(int64(n-e.clients) * e.profile.ClientBytes)
	e.clients = n
}

// SetLoopRate sets how often a second traffic makes the event loop turn. Each turn is a chance
// for a fast cycle.
func (e *Engine) SetLoopRate(perSecond float64) {
	e.loopTurn = 0
	if perSecond > 1e-3 {
		e.loopTurn = max(1, time.Duration(float64(time.Second)/perSecond))
	}
}

// A Stall is a stretch in which the server answered nobody.
type Stall struct {
	Length time.Duration
	At     time.Duration
	Cause  StallCause
}

// StallCause is what kept the server busy.
type StallCause uint8

const (
	CycleStall StallCause = iota
	FreeStall
	EvictionStall
	RehashStall
	ScanStall
)

func (c StallCause) String() string {
	return [...]string{"an expiry cycle", "freeing a collection", "eviction", "resizing a table", "a SCAN call"}[c]
}

func (e *Engine) noteStall(length time.Duration, cause StallCause) {
	if length > e.stats.LongestStall.Length {
		e.stats.LongestStall = Stall{length, e.due, cause}
	}
}

// Settle makes it as if the keys written so far had been loaded long ago: tables have finished
// resizing, the expire cursors are anywhere, and loading took no time.
func (e *Engine) Settle() {
	for e.nextEvict != never {
		e.evict()
	}
	for _, db := range e.inUse {
		for _, x := range db.indexes() {
			x.settle()
			x.cursor = uint64(e.randomPos())
		}
	}
	e.clock, e.now = e.due, MillisAt(e.due)
	e.memory.peak, e.stats.LongestStall = 0, Stall{}
	e.reschedule()
}
