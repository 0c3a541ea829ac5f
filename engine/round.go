package engine

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// sweep is the active cycle's state for one table.
type sweep struct {
	cursor uint64 // a position, or in index order a bucket number
	avgTTL int64

	// A scaled table has one turn for every Scale real ones, at Scale times the cost. The turn
	// may run on through several cycles.
	wait       int64
	unfinished bool
	turn       tally
}

// A tally is what some rounds saw.
type tally struct {
	examined, expired int
	ttlSum            int64 // milliseconds left, over the live keys
	rounds            int   // that saw a live key
	cost              time.Duration
}

func (t *tally) add(u tally) {
	t.examined += u.examined
	t.expired += u.expired
	t.ttlSum += u.ttlSum
	t.rounds += u.rounds
	t.cost += u.cost
}

// A Round is one batch of the active cycle, as Options.OnRound sees it.
type Round struct {
	DB                int
	Fast              bool
	Examined, Expired int
	Repeat            bool // stale enough that another round follows, if there is time
	found             []slots.Slot
}

// Keys yields the keys that the round examined. It may only be used during the call.
func (r Round) Keys(e *Engine) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, s := range r.found {
			if !yield(Key{s.Pos, e.shapes[shapeID(s)].class}) {
				return
			}
		}
	}
}

// turn runs rounds on one table until one finds too few dead keys or time is up.
func (c *cycle) turn(db *DB, x *index) tally {
	scale := x.scale()
	c.scale = max(c.scale, scale)
	if scale == 1 || x.scaledTurnDue(c, scale) {
		c.runRounds(db, x, scale)
	}
	c.unscaled += x.turn.cost
	return x.turn
}

func (x *index) scaledTurnDue(c *cycle, scale int64) bool {
	if !c.fast || !c.e.expiry.timedOut {
		x.wait--
	}
	if x.wait > 0 {
		return x.unfinished
	}
	x.wait, x.unfinished = scale, false
	return true
}

func (c *cycle) runRounds(db *DB, x *index, scale int64) {
	rules := &c.e.profile.Cycle
	if scale == 1 || !x.unfinished {
		x.turn = tally{}
	}
	var pooled tally
	for x.unfinished = true; x.unfinished && !c.outOfTime; {
		c.rounds++
		if x.keys == 0 {
			x.avgTTL = 0
		}
		if x.keys == 0 || !rules.StopsAtTableEnd && x.parts[0].sparse() {
			x.unfinished = false
			break
		}
		var t tally
		t, x.unfinished = c.round(db, x, scale)
		x.turn.add(t)
		pooled.add(t)
		checkpoint := c.rounds%roundsPerTimeCheck == 0 || x == &db.sampled
		if !rules.PooledAvgTTL || checkpoint || !x.unfinished {
			x.updateAvgTTL(pooled, scale, rules.PooledAvgTTL)
			pooled = tally{}
		}
		if scale > 1 {
			c.spendScaled(t.cost * time.Duration(scale))
		} else if c.e.spend(t.cost); checkpoint {
			c.checkTime()
		}
	}
}

// round examines one batch of keys, and reports whether another should follow.
func (c *cycle) round(db *DB, x *index, scale int64) (t tally, repeat bool) {
	e, rules := c.e, &c.e.profile.Cycle
	want := int(min(int64(e.keysPerRound()), (x.keys+scale-1)/scale))
	w := e.newWalk(scale, want, want*rules.StepsPerKey)
	atEnd := false
	if rules.Choice == profile.RandomDraws {
		w.maxSteps = math.MaxInt
	}
	// Keys are dealt with before the walk can come upon them again.
	for !w.done() && !atEnd && x.keys > 0 {
		if x == &db.sampled {
			atEnd = db.visitSampledBucket(&w, &t)
			continue
		}
		seen := len(w.found)
		switch rules.Choice {
		case profile.RandomDraws:
			x.use(0, scale)
			w.draw(x)
		case profile.IndexOrder:
			x.cursor = w.inIndexOrder(x, x.cursor)
		case profile.ScanOrder:
			x.cursor = uint64(w.inScanOrder(x, slots.Pos(x.cursor), rules.StopsAtTableEnd))
			atEnd = x.cursor == 0 && rules.StopsAtTableEnd
		}
		db.reclaim(w.found[seen:], scale, &t)
	}
	t.examined = w.counted
	live := t.examined - t.expired
	t.rounds = min(live, 1)
	t.cost += time.Duration(live)*e.expiry.visitCost + time.Duration(w.steps)*e.profile.Costs.EmptyBucket

	switch {
	case rules.RepeatAtKeys > 0:
		repeat = t.expired >= rules.RepeatAtKeys
	case !atEnd:
		repeat = t.examined == 0 || 100*t.expired >= (e.tolerancePercent()+1)*t.examined
	}
	if e.onRound != nil {
		e.onRound(Round{db.number, c.fast, t.examined, t.expired, repeat, w.found})
	}
	return t, repeat
}

// reclaim deletes the dead among the keys found.
func (db *DB) reclaim(found []slots.Slot, scale int64, t *tally) {
	e := db.e
	cutoff := e.now
	if e.profile.Cycle.DeletesAtEqual {
		cutoff++
	}
	e.dead = slices.Grow(e.dead[:0], len(found))
	dead, n, ttlSum := e.dead[:len(found)], 0, int64(0)
	if scale > 1 {
		for _, s := range found {
			if isRider(s) && deadlineOf(s) >= cutoff {
				ttlSum -= int64(deadlineOf(s) - cutoff)
			}
		}
	}
	for _, s := range found {
		// Which keys are dead is too random to branch on.
		left := int64(deadlineOf(s) - cutoff)
		dead[n] = s
		n += int(uint64(left) >> 63)
		ttlSum += max(left, 0)
	}
	t.ttlSum += ttlSum

	for dead = dead[:n]; len(dead) > 0; dead = dead[n:] {
		first := dead[0]
		shape := &e.shapes[shapeID(first)]
		deleted := 0
		if n = 1; shape.object {
			// A key can be met twice in one walk, during a rehash.
			if en, ok := db.find(first.Pos); ok {
				db.remove(en, ByCycle)
				deleted = 1
			}
		} else {
			for n < len(dead) && (dead[n].Meta^first.Meta)<<deadlineBits == 0 && len(db.all.parts) == 1 {
				n++
			}
			alike := db.volatile.DeleteAll(dead[:n])
			if deleted = len(alike); deleted > 0 {
				db.releaseAlike(alike, shape.bytes[1], nil, ByCycle)
			}
		}
		if scale == 1 || !isRider(first) {
			t.expired += deleted
			t.cost += time.Duration(deleted) * e.expiry.expireCost
		}
	}
}

// updateAvgTTL moves the estimate 2% toward the mean for each round that saw a live key.
func (x *index) updateAvgTTL(t tally, scale int64, pooled bool) {
	if t.rounds == 0 {
		return
	}
	mean := t.ttlSum / int64(t.examined-t.expired)
	if x.avgTTL == 0 {
		x.avgTTL = mean
	}
	if !pooled {
		x.avgTTL = x.avgTTL/50*49 + mean/50
		return
	}
	keep := 0.98
	if rounds := int64(t.rounds) * scale; rounds > 1 {
		keep = math.Pow(keep, float64(rounds))
	}
	x.avgTTL = mean + int64(float64(x.avgTTL-mean)*keep)
}
