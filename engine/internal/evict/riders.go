package evict

import (
	"math/rand/v2"

	"github.com/ttlsim/ttlsim/engine/internal/keyspace"
)

// riders holds all that differs in a scaled run. One eviction then stands for many, so riders do
// not compete in the pool: each that is sampled goes if it would have beaten the victim.
type riders struct {
	scale   int64       // the coarsest among the tables
	sampled []candidate // since the last eviction
}

func (r *riders) start() { r.scale = 1 }

func (r *riders) include(table *keyspace.Index) { r.scale = max(r.scale, table.Scale()) }

// counts reports whether a walk is sure to find a key in the table that is not a rider.
func (r *riders) counts(table *keyspace.Index) bool { return table.Scale() == r.scale }

func (r *riders) walk(table *keyspace.Index, keys int) keyspace.Walk {
	const stepsPerKey = 10
	return table.Sample(r.scale, keys, stepsPerKey)
}

// offer takes a rider as often as it would have been among the keys kept.
func (r *riders) offer(w *keyspace.Walk, rng *rand.Rand, c candidate) {
	if rng.IntN(w.Counted+1) < w.Want {
		r.sampled = append(r.sampled, c)
	}
}

func (r *riders) evictBeating(victim candidate) {
	for _, c := range r.sampled {
		if c.score >= victim.score {
			c.evict()
		}
	}
	r.sampled = r.sampled[:0]
}
