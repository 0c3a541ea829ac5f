package theory

import (
	"math"

	"github.com/ttlsim/ttlsim/engine/config"
)

// A Cache is keys that are asked for at random, some more often than others, and are written when
// they are found missing. It follows Che's approximation: a full cache acts as if it kept each key
// for one and the same time, counted from the key's last use or, without Recency, from its write.
type Cache struct {
	Recency bool
	TTL     float64 // seconds, from the write; infinite if there is none
	ranks   []Ranks
}

// Ranks is some keys that are about as popular as each other.
type Ranks struct{ Keys, PerSecond float64 }

// NewCache returns a cache whose reads follow Zipf's law over that many keys.
func NewCache(keys, zipf, reads, ttl float64, recency bool) Cache {
	const widening = 1.1
	c, total := Cache{Recency: recency, TTL: ttl}, 0.0
	for first := 1.0; first <= keys; {
		count := min(math.Ceil(first*(widening-1)), keys-first+1)
		each := math.Pow(first+(count-1)/2, -zipf)
		c.ranks, total, first = append(c.ranks, Ranks{count, each}), total+count*each, first+count
	}
	for i := range c.ranks {
		c.ranks[i].PerSecond *= reads / total
	}
	return c
}

// CacheOf returns a cache of those keys.
func CacheOf(ranks []Ranks, recency bool) Cache { return Cache{recency, math.Inf(1), ranks} }

// Stored returns the chance that a key with that many reads a second is there.
func (c Cache) Stored(perSecond, keep float64) float64 {
	readsInALife := perSecond * keep
	if c.Recency {
		readsInALife = math.Expm1(readsInALife)
	}
	return 1 - 1/(1+min(readsInALife, perSecond*c.TTL))
}

// Held returns how many keys are there, and the misses a second, if keys are kept for that many seconds.
func (c Cache) Held(keep float64) (keys, misses float64) {
	for _, r := range c.ranks {
		stored := c.Stored(r.PerSecond, keep)
		keys, misses = keys+r.Keys*stored, misses+r.Keys*r.PerSecond*(1-stored)
	}
	return keys, misses
}

// Dead returns how many keys are past their deadline, if TTLs alone limit the cache. Wait gives the
// mean seconds for which a key that is read at some pace stays dead.
func (c Cache) Dead(wait func(perSecond float64) float64) (keys float64) {
	for _, r := range c.ranks {
		keys += r.Keys * c.Stored(r.PerSecond, math.Inf(1)) / c.TTL * wait(r.PerSecond)
	}
	return keys
}

// Keep returns for how many seconds a cache of that many keys keeps them.
func (c Cache) Keep(keys float64) float64 {
	return SolveLog(1e-6, 1e12, func(keep float64) bool { held, _ := c.Held(keep); return held >= keys })
}

// ReadsOfRank returns how often a second the key of that rank is read. The most popular has rank 1.
func (c Cache) ReadsOfRank(rank float64) float64 {
	for _, r := range c.ranks {
		if rank -= r.Keys; rank <= 0 {
			return r.PerSecond
		}
	}
	return c.ranks[len(c.ranks)-1].PerSecond
}

// LFUCounter returns the counter of a key that has been read at that pace for some seconds. Each
// read raises it from 5 with a chance that falls as it grows, and time lowers it.
func LFUCounter(perSecond, seconds float64, c *config.Config) float64 {
	const first, steps = 5, 200
	above, decay, dt := 0.0, 0.0, seconds/steps
	if c.LFUDecayMinutes > 0 {
		decay = 1 / (60 * float64(c.LFUDecayMinutes))
	}
	factor := max(float64(c.LFULogFactor), 1e-6)
	for range steps {
		// Reads that it takes to climb to x: x + factor * x * x / 2.
		reads := above + factor*above*above/2 + perSecond*dt
		above = max(0, (math.Sqrt(1+2*factor*reads)-1)/factor-decay*dt)
	}
	return min(first+above, 255)
}
