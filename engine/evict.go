package engine

import (
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

const (
	poolSize         = 16
	keysPerTimeCheck = 16
)

type eviction struct {
	pool   []candidate // best last
	riders []candidate // those sampled since the last eviction
	nextDB int
}

// A candidate keeps the score that it had when it was sampled. Higher goes first.
type candidate struct {
	score int64
	pos   slots.Pos
	db    *DB
}

// MakeRoom is the check before every command: it evicts down to maxmemory. If it reports false,
// there was nothing to evict, and commands that may add memory must be refused.
func (e *Engine) MakeRoom() bool { return e.hasRoomFor(0) || e.evictNow() }

func (e *Engine) evictNow() bool {
	if e.onFull != nil {
		e.onFull()
	}
	if e.config.Policy.Victim == config.NoVictim {
		return false
	}
	ok := e.evict()
	e.reschedule()
	return ok
}

// evict runs one eviction pass. A pass that runs out of time carries on between commands.
func (e *Engine) evict() bool {
	e.nextEvict = never
	e.updateCosts()
	start, limit := e.clock, e.evictionBudget()
	cost := e.expiry.expireCost + time.Duration(e.config.Samples)*e.expiry.visitCost
	unscaled := time.Duration(0)
	for n := 1; !e.hasRoomFor(0); n++ {
		weight := e.evictOne()
		if weight == 0 {
			return false
		}
		e.spend(cost * time.Duration(weight))
		unscaled += cost
		if n%keysPerTimeCheck == 0 && e.clock-start > limit {
			e.nextEvict = e.clock
			break
		}
	}
	e.noteStall(unscaled, EvictionStall)
	return true
}

func (e *Engine) evictionBudget() time.Duration {
	const step = 50 * time.Microsecond
	switch tenacity := e.config.EvictionTenacity; {
	case !e.profile.TimedEviction || tenacity == 100:
		return never
	case tenacity <= 10:
		return step * time.Duration(tenacity)
	default:
		return time.Duration(float64(10*step) * math.Pow(1.15, float64(tenacity-10)))
	}
}

func (db *DB) evictable() *index {
	if db.e.config.Policy.VolatileOnly {
		return &db.expires
	}
	return &db.all
}

// evictOne evicts the policy's choice and returns its weight, or 0 if there is none.
func (e *Engine) evictOne() int64 {
	scale, keys := int64(1), int64(0)
	for _, db := range e.inUse {
		scale = max(scale, db.evictable().scale())
		keys += db.evictable().keys
	}
	switch {
	case keys == 0 || e.config.Policy.Victim == config.NoVictim:
		return 0
	case e.config.Policy.Victim == config.Random:
		return e.evictRandom(scale)
	}
	for {
		for _, db := range e.inUse {
			if db.evictable().keys > 0 {
				e.offer(db, scale)
			}
		}
		v := &e.eviction
		for len(v.pool) > 0 {
			best := v.pool[len(v.pool)-1]
			v.pool = v.pool[:len(v.pool)-1]
			if weight := best.evict(); weight > 0 {
				e.evictRiders(best.score)
				return weight
			}
		}
	}
}

// evict removes the candidate if it is still eligible, and returns its weight.
func (c candidate) evict() int64 {
	en, ok := c.db.find(c.pos)
	if !ok || c.db.e.config.Policy.VolatileOnly && !en.HasTTL() {
		return 0
	}
	weight := en.shape().weight
	c.db.remove(en, Evicted)
	return weight
}

// evictRiders evicts the sampled riders that would have beaten the victim.
func (e *Engine) evictRiders(victimScore int64) {
	for _, c := range e.eviction.riders {
		if c.score >= victimScore {
			c.evict()
		}
	}
	e.eviction.riders = e.eviction.riders[:0]
}

func (e *Engine) evictRandom(scale int64) int64 {
	for {
		e.eviction.nextDB = (e.eviction.nextDB + 1) % len(e.inUse)
		db := e.inUse[e.eviction.nextDB]
		if db.evictable().keys == 0 {
			continue
		}
		w := e.newWalk(scale, 1, 1)
		weight := int64(0)
		for w.counted == 0 && db.evictable().keys > 0 {
			w.found = w.found[:0]
			w.draw(db.evictable())
			for _, s := range w.found {
				weight += candidate{pos: s.Pos, db: db}.evict()
			}
		}
		return weight
	}
}

// offer samples one database's keys into the pool.
func (e *Engine) offer(db *DB, scale int64) {
	x := db.evictable()
	want := int(min(int64(e.config.Samples), (x.keys+scale-1)/scale))
	w := e.newWalk(scale, want, 10*want)
	if e.profile.EvictsByBucket && x.scale() == scale {
		w.maxSteps = math.MaxInt
	}
	for cursor := x.randomPos(); !w.done(); {
		if e.profile.EvictsByBucket {
			w.oneBucket(x, cursor, false)
			cursor = x.randomPos()
		} else {
			cursor = w.inScanOrder(x, cursor, false)
		}
	}
	// The last bucket may have given more than were wanted: keep a random few.
	left := w.counted
	for _, s := range w.found {
		if scale > 1 && isRider(s) {
			if e.rng.IntN(w.counted+1) < w.want {
				e.eviction.riders = append(e.eviction.riders, candidate{e.score(db, s), s.Pos, db})
			}
			continue
		}
		if left <= want || want > 0 && e.rng.IntN(left) < want {
			e.eviction.admit(candidate{e.score(db, s), s.Pos, db})
			want--
		}
		left--
	}
}

func (v *eviction) admit(c candidate) {
	i := 0
	for i < len(v.pool) && v.pool[i].score < c.score {
		i++
	}
	switch {
	case len(v.pool) < poolSize:
		v.pool = slices.Insert(v.pool, i, c)
	case i > 0:
		copy(v.pool, v.pool[1:i])
		v.pool[i-1] = c
	}
}

func (e *Engine) score(db *DB, s slots.Slot) int64 {
	if e.config.Policy.Victim == config.SoonestDeadline {
		return -int64(deadlineOf(s))
	}
	table := &db.volatile
	if deadlineOf(s) == farthest {
		table = &db.plain
	}
	ref, _ := table.Find(s.Pos)
	if e.config.Policy.Victim == config.LeastFrequent {
		return -e.use(ref.Side().Stamp)
	}
	return e.use(ref.Side().Stamp)
}
