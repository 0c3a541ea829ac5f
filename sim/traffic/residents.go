package traffic

import (
	"math"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
)

// residents makes the live string keys that a workload would have left had it always been
// running. The warm-up that follows supplies dead keys, collections and eviction's effects.
func (g *Generator) residents(p *population) batch {
	w := p.workload
	if w.Type != profile.String || w.Pace.Start > 0 {
		return func(*Op) bool { return false }
	}
	h := &history{
		population: p, Drawer: NewDrawer(g.scenario, w, g.options.Seed.Rand("residents:"+w.Name, 0)),
		at: -g.options.Warmup, now: engine.MillisAt(Zero(g.scenario) - g.options.Warmup),
	}
	next := h.writtenOnce()
	if p.popularity != nil {
		next = h.rewritten()
	}
	return func(op *Op) bool {
		for {
			key, deadline := next()
			if key == 0 || deadline >= h.now {
				*op = Op{At: h.at, Key: key, Arg: int64(deadline), Index: p.index, Kind: Resident}
				return key != 0
			}
		}
	}
}

// history looks back from the start of the warm-up. Its methods return a function that yields
// keys and their deadlines, then key 0.
type history struct {
	*population
	Drawer
	at  time.Duration
	now engine.Millis
}

func (h *history) writtenAgo(age, ttl float64) engine.Millis {
	return h.After(h.now-engine.Millis(min(age, float64(h.now))), ttl)
}

// writtenOnce replays, for each TTL, the writes recent enough to be alive.
func (h *history) writtenOnce() func() (uint64, engine.Millis) {
	atoms, steady := h.TTL.Atoms(), h.Pace.DailySwing == 0 && h.Pace.Growth == 0
	var ttl, window, ceiling, left float64
	return func() (uint64, engine.Millis) {
		for ; left < 1; atoms = atoms[1:] {
			if len(atoms) == 0 || h.Writes == 0 {
				return 0, 0
			}
			ttl = atoms[0].Value
			window = ttl + float64((h.Jitter + h.Align).Milliseconds())
			days := func(ago float64) float64 { return (float64(h.at) - ago*1e6) / float64(model.Day) }
			ceiling = (1 + h.Pace.DailySwing) * math.Exp(max(h.Pace.Growth*days(0), h.Pace.Growth*days(window)))
			left += h.Writes / float64(h.stride) * atoms[0].Weight * window / 1000 * ceiling
		}
		left--
		age := window * h.Rand.Float64()
		if !steady {
			if factor, _ := h.Pace.At(h.at - time.Duration(age*1e6)); factor < ceiling*h.Rand.Float64() {
				return 1, 0
			}
		}
		h.made++
		return h.made, h.writtenAgo(age, ttl)
	}
}

// rewritten works out, for each key, what last happened to it.
func (h *history) rewritten() func() (uint64, engine.Millis) {
	groups, key := h.popularity.Groups, uint64(0)
	return func() (uint64, engine.Millis) {
		if key++; key == groups[0].First+groups[0].Count {
			groups = groups[1:]
		}
		if len(groups) == 0 || h.Writes == 0 && !h.Fill {
			return 0, 0
		}
		perMilli := groups[0].Weight / float64(groups[0].Count) / float64(h.stride) / 1000
		ttl, renewals := h.TTL.Draw(h.Rand), 0.0
		if h.Sliding {
			renewals = h.Reads
		}
		all := h.Writes + h.Deletes + renewals
		if !h.Fill {
			// A read renews only a key that is there: one whose last event was recent and left it there.
			recent := -math.Expm1(-perMilli * all * ttl)
			renewals *= recent * h.Writes / (all - recent*renewals)
		}
		if age := h.Rand.ExpFloat64() / (perMilli * all); age < ttl && h.Rand.Float64()*all < h.Writes+renewals {
			return key, h.writtenAgo(age, ttl)
		}
		// Filled on a miss, a key alternates between a life and a wait for the next read.
		life := 1 / (1/ttl + perMilli*h.Deletes)
		if h.Fill && !h.Sliding && h.Rand.Float64() < 1/(1+1/(life*perMilli*h.Reads)) {
			return key, h.writtenAgo(ttl*h.Rand.Float64(), ttl)
		}
		return key, 0
	}
}
