package traffic

import (
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model/dist"
)

// residents makes the live keys that the workloads would have left had they always been running. They
// come mixed, so that a full server favours none. The warm-up that follows supplies the dead.
func (g *Generator) residents() batch {
	var all []*history
	total, rng := 0.0, g.options.Seed.Rand("residents", 0)
	for i := range g.populations {
		if p := &g.populations[i]; p.workload.HasPlainPast() && p.workload.Pace.Start == 0 {
			all = append(all, g.historyOf(p))
			total += all[len(all)-1].left
		}
	}
	const keysPerPick = 16
	var h *history
	picked := 0
	return func(op *Op) bool {
		for ; total > 0; picked-- {
			if picked <= 0 || h.left == 0 {
				u := math.Floor(total * rng.Float64())
				h, picked = all[slices.IndexFunc(all, func(h *history) bool { u -= h.left; return u < 0 })], keysPerPick
			}
			h.left, total = h.left-1, total-1
			if r := h.next(); r.deadline >= h.now && r.key > h.scaled(h.workload.Preload) {
				*op, picked = Op{At: h.at, Key: r.key, Arg: int64(r.deadline), Use: float32(min(r.idle, float64(h.now)) / 1000), Index: h.index, Kind: Resident}, picked-1
				return true
			}
		}
		return false
	}
}

// A resident is a key that may be alive when the warm-up starts.
type resident struct {
	key      uint64
	deadline engine.Millis
	idle     float64 // milliseconds
}

// history looks back from the start of the warm-up.
type history struct {
	*population
	Drawer
	past
	g     *Generator
	at    time.Duration
	now   engine.Millis
	delay float64 // the most that align and jitter add to a TTL

	left float64 // calls of next
	next func() resident
}

func (g *Generator) historyOf(p *population) *history {
	w := p.workload
	h := &history{
		population: p, Drawer: NewDrawer(g.scenario, w, g.options.Seed.Rand("residents:"+w.Name, 0)), g: g,
		at: -g.options.Warmup, now: engine.MillisAt(Zero(g.scenario) - g.options.Warmup), delay: millis(w.Jitter + w.Align),
	}
	switch {
	case p.popularity == nil && w.Writes > 0:
		h.writtenOnce()
	case p.popularity != nil && (w.Writes > 0 || w.Fill && w.Reads > 0):
		h.rewritten()
	}
	return h
}

func (h *history) writtenAgo(age, ttl float64) engine.Millis {
	return h.After(h.now-engine.Millis(min(age, float64(h.now))), ttl)
}

// writtenOnce goes over the writes that are recent enough to be alive. The longer a TTL, the more of them.
func (h *history) writtenOnce() {
	const longVisit = 8 // times the mean; one in 3,000 is longer
	reach, most := h.delay, dist.Longest(h.MemberTTL)
	if h.Visits.Reads > 0 {
		reach += longVisit * (1 + h.Visits.Reads) * dist.Mean(h.Visits.Gap)
	}
	if h.Deleted.Share == 1 {
		most = min(most, dist.Longest(h.Deleted.After))
	}
	h.past = lookBack(&h.Pace, h.at, min(dist.Longest(h.TTL), most)+reach)
	atoms := h.TTL.Atoms()
	windows, upTo, total := make([]float64, len(atoms)), make([]float64, len(atoms)), 0.0
	for i, a := range atoms {
		windows[i] = h.within(min(a.Value, most, float64(h.now)) + reach)
		total += a.Weight * windows[i]
		upTo[i] = total
	}
	h.left = math.Round(total * h.Writes / float64(h.stride) / 1000)
	h.next = func() resident {
		i, _ := slices.BinarySearch(upTo, total*h.Rand.Float64())
		age := h.ageOf(windows[i] * h.Rand.Float64())
		h.made++
		r := resident{h.made, h.writtenAgo(age, atoms[i].Value), age}
		if h.FollowUps() > 0 {
			h.followUp(&r)
		}
		return r
	}
}

// followUp plays a new key's visits and deletion as far as now, and schedules the next.
func (h *history) followUp(r *resident) {
	for {
		f := h.drawFate()
		if millis(f.after) >= r.idle {
			h.g.follow(h.population, r.key, h.at-time.Duration(r.idle*1e6), f)
			return
		}
		if r.idle -= millis(f.after); f.kind == Delete {
			r.deadline = 0
			return
		}
		if alive := r.deadline >= h.now-engine.Millis(r.idle); alive && h.Sliding || !alive && h.Fill {
			r.deadline = h.writtenAgo(r.idle, h.TTL.Draw(h.Rand))
		}
	}
}

// rewritten works out, for each key of a pool, what last happened to it.
func (h *history) rewritten() {
	h.past = lookBack(&h.Pace, h.at, 2*(dist.Longest(h.TTL)+h.delay))
	groups, key, atoms := h.popularity.Groups, uint64(0), h.TTL.Atoms()
	h.left = float64(groups[len(groups)-1].First + groups[len(groups)-1].Count - 1)
	fills, perMilli, renewals := h.fills(), 0.0, 0.0
	h.next = func() resident {
		if key++; key == groups[0].First+groups[0].Count {
			groups = groups[1:]
		}
		if key == groups[0].First {
			perMilli = groups[0].Weight / float64(groups[0].Count) / float64(h.stride) / 1000
			renewals = h.renewals(perMilli, atoms)
		}
		r, all := resident{key: key}, h.Writes+h.Deletes
		if h.Sliding {
			all += h.Reads
		}
		r.idle = h.ageOf(h.Rand.ExpFloat64() / (perMilli * all))
		if h.Rand.Float64()*all < h.Writes+renewals {
			r.deadline = h.writtenAgo(r.idle, h.TTL.Draw(h.Rand))
		}
		if h.Fill && !h.Sliding && h.Reads > 0 {
			fills(&r, perMilli*h.Reads)
		}
		if h.Reads > 0 && !h.Sliding && !h.HasMemberTTL() && r.deadline >= h.now {
			r.idle = min(r.idle, h.Rand.ExpFloat64()/(perMilli*h.Reads))
		}
		return r
	}
}

// renewals returns the reads a second that give a key a new TTL.
func (h *history) renewals(perMilli float64, ttls []dist.Atom) float64 {
	switch {
	case !h.Sliding:
		return 0
	case h.Fill:
		return h.Reads
	}
	// A read renews only a key that is there: one whose last event was recent and left it there.
	all, recent := h.Writes+h.Deletes+h.Reads, 0.0
	for _, a := range ttls {
		recent -= a.Weight * math.Expm1(-perMilli*all*(a.Value+h.delay/2))
	}
	return h.Reads * recent * h.Writes / (all - recent*h.Reads)
}

// fills returns a function that takes a key from its last write or deletion up to now. Filled on a miss,
// it alternates between a life and a wait for the next read.
func (h *history) fills() func(r *resident, readsPerMilli float64) {
	const livesToForget = 20
	life, left, span := dist.Mean(h.TTL)+h.delay/2, dist.Residual(h.TTL), 2*(dist.Longest(h.TTL)+h.delay)
	if h.delay+h.Writes+h.Deletes == 0 && h.Pace.Constant(0) {
		span = 0 // every moment is like any other
	}
	return func(r *resident, readsPerMilli float64) {
		if math.IsInf(life, 1) && math.IsInf(r.idle, 1) {
			r.deadline = engine.Never // sooner or later it was filled without a TTL
			return
		}
		if from := min(span, livesToForget*(life+1/readsPerMilli)); r.idle > from {
			if r.idle, r.deadline = from, 0; h.Rand.Float64()*(life+1/readsPerMilli) < life {
				r.deadline = h.writtenAgo(from, left.Draw(h.Rand))
			}
			if from == 0 && r.deadline > 0 {
				r.idle = life
				return
			}
		}
		for r.deadline < h.now {
			traffic := h.within(min(r.idle, float64(h.now-r.deadline))) - h.Rand.ExpFloat64()/readsPerMilli
			if !(traffic > 0) {
				return
			}
			r.idle = h.ageOf(traffic)
			r.deadline = h.writtenAgo(r.idle, h.TTL.Draw(h.Rand))
		}
	}
}
