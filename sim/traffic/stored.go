package traffic

import (
	"math"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/theory"
)

// A span is some consecutive keys that are stored at time 0, of which the last are dead.
type span struct {
	first, live, dead uint64
	perSecond         float64 // requests to each; 0 if they are not picked by popularity
}

// storedKeys makes the keys that a workload's at-start describes.
type storedKeys struct {
	*population
	Drawer // of the workload as it wrote them
	g      *Generator
	zero   engine.Millis
	ttl    float64 // its mean, in milliseconds
	ages   dist.Dist
	uses   *dist.Table // nil unless LFU counters are given and kept
	keep   float64     // the longest that a key picked by popularity has been idle, in seconds
	ranked float64     // live keys made so far
}

func (g *Generator) stored(p *population) batch {
	w := p.workload
	s := &storedKeys{
		population: p, Drawer: NewDrawer(g.scenario, w.AsPreloaded(), g.options.Seed.Rand("stored:"+w.Name, 0)), g: g,
		zero: engine.MillisAt(Zero(g.scenario)), ttl: dist.Mean(w.AtStart.Was.TTL), ages: dist.Residual(w.AtStart.Unswept),
	}
	if w.AtStart.Uses != nil {
		s.uses = dist.Tabulate(w.AtStart.Uses)
	}
	spans := []span{{first: 1, live: p.scaled(w.Preload), dead: p.scaled(w.AtStart.Dead)}}
	if p.popularity != nil && w.Keys > w.Preload+w.AtStart.Dead && s.Reads+s.Writes > 0 {
		spans = s.byPopularity(float64(spans[0].live), float64(spans[0].dead))
	}
	return func(op *Op) bool {
		for len(spans) > 0 && spans[0].live+spans[0].dead == 0 {
			spans = spans[1:]
		}
		if len(spans) > 0 {
			s.next(&spans[0], op)
		}
		return len(spans) > 0
	}
}

// byPopularity picks the keys that a cache of this size would hold, and the dead among the others.
func (s *storedKeys) byPopularity(live, dead float64) []span {
	groups := s.popularity.Groups
	ranks, spans := make([]theory.Ranks, len(groups)), make([]span, len(groups))
	for i, group := range groups {
		ranks[i] = theory.Ranks{Keys: float64(group.Count), PerSecond: (s.Reads + s.Writes) * group.Weight / float64(group.Count*uint64(s.stride))}
		spans[i] = span{first: group.First, perSecond: ranks[i].PerSecond}
	}
	settings := &s.g.scenario.Config
	pick := func(keys float64, count func(*span) *uint64) (keep float64) {
		cache := theory.CacheOf(ranks, s.Sliding || !s.Fill || settings.MaxMemoryBytes > 0 && settings.Policy.Stamped())
		keep, owed := cache.Keep(keys), 0.5
		for i := range ranks {
			owed += ranks[i].Keys * cache.Stored(ranks[i].PerSecond, keep)
			taken := min(math.Floor(owed), ranks[i].Keys)
			*count(&spans[i]), ranks[i].Keys, owed = uint64(taken), ranks[i].Keys-taken, owed-taken
		}
		return keep
	}
	if s.keep = pick(live, func(s *span) *uint64 { return &s.live }); dead > 0 {
		pick(dead, func(s *span) *uint64 { return &s.dead })
	}
	return spans
}

func (s *storedKeys) next(from *span, op *Op) {
	*op = Op{At: -s.g.options.Warmup, Key: from.first, Index: s.index, Kind: Stored}
	if from.first++; from.live == 0 {
		// The dead have lapsed at an even pace, and those that are left lapsed after the cycle last passed them.
		age := s.ages.Draw(s.Rand)
		from.dead, op.Arg, op.Use = from.dead-1, max(0, int64(s.zero)-int64(age)-1), s.use(0, min(s.ttl, float64(s.zero))+age)
		return
	}
	deadline, quiet := s.Deadline(s.zero), 0.0
	if deadline != engine.Never && s.ttl <= math.MaxFloat64 {
		quiet = max(0, s.ttl-float64(deadline-s.zero))
	}
	from.live, op.Arg, op.Use = from.live-1, int64(deadline), s.use(from.perSecond, quiet)
	if s.ranked++; s.workload.FollowUps() > 0 {
		s.g.resume(s.population, op, time.Duration(quiet)*time.Millisecond)
	}
}

// use returns the Use of a key, given the milliseconds since it got its deadline.
func (s *storedKeys) use(perSecond, quiet float64) float32 {
	const freshCounter = 5
	switch start := &s.workload.AtStart; {
	case s.g.scenario.Config.Policy.Victim == config.LeastFrequent && s.uses != nil:
		return float32(s.uses.Quantile(1 - (s.ranked+0.5)/float64(max(s.scaled(s.Preload), 1))))
	case s.g.scenario.Config.Policy.Victim == config.LeastFrequent:
		return freshCounter
	case perSecond > 0: // the time since the last of its requests, given that there was one within keep
		return float32(-math.Log1p(s.Rand.Float64()*math.Expm1(-perSecond*s.keep)) / perSecond)
	case start.Idle != nil:
		return float32(start.Idle.Draw(s.Rand) / 1000)
	}
	return float32(quiet / 1000)
}
