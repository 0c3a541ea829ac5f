package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// A workload is one entry of the scenario.
type workload struct {
	part
	flow
	members flow

	oldest, sweep float64 // seconds
	readsEach     float64 // a second, of each key
}

func (w *workload) live() int64 { return w.Keys - w.DeadKeys }

const maxWorkloads = 500

func (s *Survey) fitWorkloads(parts []part) {
	for _, p := range s.condense(parts) {
		w := &workload{part: p, oldest: p.age.sorted().quantile(0.995) / 1000}
		if len(p.left) > 0 {
			w.flow = fitFlow(p.left.sorted())
		}
		if p.timedMembers {
			w.members = fitFlow(p.memberLeft.sorted())
		}
		s.workloads = append(s.workloads, w)
	}
	s.followInfo()
	s.explainDead()
}

// condense joins, in each database, the keys that never lapse, and the parts too small to matter.
func (s *Survey) condense(parts []part) (kept []part) {
	type bucket struct {
		db  uint16
		ttl bool
	}
	joined := map[bucket]int{}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.shareOf(s.Holding), a.shareOf(s.Holding)) })
	for rank, p := range parts {
		if p.timedMembers && !s.Server.Profile.Members.HashTTL {
			p.timedMembers = false
			s.assume("%s has no TTLs on hash fields, so the scenario leaves them out.", s.Server.Profile.Name)
		}
		at, seen := joined[bucket{p.db, p.ttl}]
		switch {
		case (p.ttl || p.timedMembers) && p.shareOf(s.Holding) > 0.002 && rank < maxWorkloads/10:
			kept = append(kept, p)
		case seen:
			kept[at].merge(p.tally)
			if kept[at].family = "*"; p.typ != kept[at].typ {
				kept[at].typ = rdb.Type(profile.String)
			}
		case len(kept) < maxWorkloads:
			p.timedMembers = false
			joined[bucket{p.db, p.ttl}], kept = len(kept), append(kept, p)
		default:
			s.assume("The scenario leaves out the smallest databases.")
		}
	}
	return kept
}

// followInfo makes the writes add up to what two INFOs show.
func (s *Survey) followInfo() {
	suggested := 0.0
	for _, w := range s.workloads {
		suggested += w.lapsing
	}
	if s.Rates == nil || s.Rates.NewKeys == nil {
		if s.KeysWithTTL > 0 {
			s.assume("A dump can only suggest write rates. They are those that would keep up the spread of its deadlines, and a family with none near gets no writes. Two INFO outputs, a minute apart, would check them.")
		}
		return
	}
	measured := *s.Rates.NewKeys
	noise := 0.05*measured + 3*math.Sqrt(measured/s.Rates.Seconds)
	s.assume("Writes add up to what INFO shows, %s new keys with a TTL a second. How they divide among families follows the dump's deadlines, which alone suggest %s.", number(measured), number(suggested))
	// What the dump does not explain may go to families that are too young for any key to have lapsed.
	for _, w := range s.workloads {
		if missing := measured - suggested; w.perSecond == 0 && w.live() >= 10 && w.latest > 0 && missing > noise && w.latest < 1.5*missing {
			w.perSecond = min(w.latest, missing)
			measured -= w.perSecond
		}
	}
	switch {
	case math.Abs(measured-suggested) <= noise:
	case suggested == 0:
		s.assume("No family in the dump looks as if it takes those writes, so the scenario leaves them out. Add them where they belong.")
	default:
		for _, w := range s.workloads {
			if w.lapsing > 0 {
				w.perSecond, w.lapsing = w.perSecond*measured/suggested, w.lapsing*measured/suggested
			}
		}
	}
}

// fitValue returns a distribution of sizes with which string keys take as much memory as these.
func (s *Survey) fitValue(w *workload, nameLen int64) dist.Dist {
	bytesOf := func(d dist.Dist) (mean float64) {
		for _, a := range d.Atoms() {
			mean += a.Weight * float64(s.sizer.StringKey(nameLen, profile.Text{Len: int64(a.Value + 0.5)}, w.ttl).Used)
		}
		return mean
	}
	sizes, want := w.sizes.sorted(), float64(w.Bytes)/float64(w.Keys)
	near := func(d dist.Dist) bool { return math.Abs(bytesOf(d)/want-1) < 0.01 }
	median, tail := sizes.quantile(0.5), sizes.quantile(0.99)
	if logNormal := (dist.LogNormal{Median: round3(median), P99: round3(tail)}); tail > 2*median && median > 0 && near(logNormal) && sizes.fits(logNormal.CDF) {
		return logNormal
	}
	mix := spread(sizes, 4).(dist.Mix)
	if near(mix) {
		return mix
	}
	// Allocation rounds sizes up, so they are blurred and then stretched until the total is right.
	stretched := func(by float64) (out dist.Mix) {
		for _, p := range mix {
			u := p.Dist.(dist.Uniform)
			middle := (u.Low + u.High) / 2
			half := max(u.High-middle, 0.2*middle)
			size := func(n float64) float64 { return min(by*n, model.MaxValueBytes) }
			out = append(out, dist.Part{Dist: dist.Uniform{Low: size(middle - half), High: size(middle + half)}, Weight: p.Weight})
		}
		return out
	}
	return stretched(solve(0, 4, func(by float64) bool { return bytesOf(stretched(by)) >= want }))
}
