package survey

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/model/theory"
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
	for _, w := range s.workloads {
		if w.DeadKeys > 0 {
			s.explainDead(w)
		}
	}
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

// explainDead works out how fast the cycle has been going round, and whether the dead are too few
// for it to have been alone in reclaiming them.
func (s *Survey) explainDead(w *workload) {
	var db Holding
	oldest := 0.001
	for _, other := range s.workloads {
		if other.db == w.db {
			db.add(other.Holding)
			oldest = max(oldest, other.oldest)
		}
	}
	// The cursor meets the dead where they are thickest.
	w.sweep = oldest
	for range 6 {
		met := float64(db.DeadKeys) / float64(db.KeysWithTTL) / (1 - oldest/w.sweep/2)
		w.sweep = max(oldest, (w.sweep+theory.SweepSeconds(s.Server, float64(db.KeysWithTTL), min(met, 1)))/2)
	}
	deadIfRead := func(readsEach float64) (dead float64) {
		const steps = 200
		for step := range steps {
			age := w.oldest * (float64(step) + 0.5) / steps
			dead += w.lapsing * w.oldest / steps * math.Exp(-readsEach*age) * (1 - age/w.sweep)
		}
		return dead
	}
	unread := s.Rates != nil && s.Rates.Reads == 0 || s.Server.Profile.Cycle.Choice == profile.RandomDraws
	if dead := float64(w.DeadKeys); w.pool == 0 && !unread && dead >= 30 && w.oldest > 3 && dead < 0.7*deadIfRead(0) {
		w.readsEach = solve(0, 100/w.oldest, func(r float64) bool { return deadIfRead(r) < dead })
		s.assume("Where fewer keys are dead than the cycle would leave, reads are taken to find the rest, evenly over the family.")
	} else if s.Rates == nil || s.Rates.Reads > 0 {
		s.assume("Unless a workload has reads, nobody is taken to read its keys once they are dead. Reads would reclaim them sooner.")
	}
}

// unswept returns how long the cycle has been away from each stretch of the table. The ages of the
// dead follow from that as the time left follows from TTLs.
func (w *workload) unswept() dist.Dist {
	absences := fitFlow(w.age.sorted()).written
	// Where the cursor has only just been there are no dead to show it, so that share is what is left over.
	shown := 1000 * float64(w.DeadKeys) / dist.Mean(absences) / w.lapsing
	if shown > 0.97 || w.pool > 0 || w.readsEach > 0 {
		return absences
	}
	parts, mixed := absences.(dist.Mix)
	if !mixed {
		parts = dist.Mix{{Dist: absences, Weight: 1}}
	}
	all := dist.Mix{{Dist: dist.Fixed(1), Weight: 1 - shown}}
	for _, p := range parts {
		all = append(all, dist.Part{Dist: p.Dist, Weight: p.Weight * shown})
	}
	return all
}

// fitValue returns a distribution of sizes with which string keys take as much memory as these.
func (s *Survey) fitValue(w *workload, nameLen int64) dist.Dist {
	bytesOf := func(d dist.Dist) (mean float64) {
		for _, a := range d.Atoms() {
			mean += a.Weight * float64(s.engine.StringBytes(nameLen, profile.Text{Len: int64(a.Value + 0.5)}, w.ttl))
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

// readKeyspace lets INFO stand in for a dump.
func (s *Survey) readKeyspace(o Options) error {
	now := s.latest()
	for _, db := range slices.Sorted(maps.Keys(now.dbs)) {
		held := Holding{Keys: int64(now.dbs[db].keys), KeysWithTTL: int64(now.dbs[db].expires)}
		s.add(held)
		s.Databases = append(s.Databases, Database{db, held})
	}
	err := s.describeServer(o, rdb.Header{})
	if err == nil {
		s.fitInfo()
	}
	return err
}

// fitInfo gives each database one workload with TTLs and one without, all with keys of one size.
func (s *Survey) fitInfo() {
	const nameLen, unknownBytes, shortTTL = 24, 200, time.Minute
	if s.Keys == 0 {
		s.assume("The files show no keys, so the scenario's workload is only a placeholder.")
		return
	}
	each := float64(unknownBytes)
	if s.ReportedMemory != nil {
		each = min(max(*s.ReportedMemory-float64(s.overhead()), 0)/float64(s.Keys), model.MaxValueBytes)
	}
	add := func(name string, db int, keys int64, ttl bool, f flow) {
		t := &tally{Holding: Holding{Keys: keys, Bytes: int64(each * float64(keys))}, nameBytes: nameLen * keys}
		t.sizes.add(int64(each))
		if keys > 0 {
			s.workloads = append(s.workloads, &workload{part: part{name, groupKey{db: uint16(db), ttl: ttl}, t}, flow: f})
		}
	}
	suggested, busiest := 0.0, s.Databases[0]
	for _, db := range s.Databases {
		ttl := roundTTL(cmp.Or(2*s.latest().dbs[db.DB].avgTTLMillis, float64(assumedTTL.Milliseconds())), 100)
		rate := 1000 * float64(db.KeysWithTTL) / ttl
		add("timed", db.DB, db.KeysWithTTL, true, flow{perSecond: rate, lapsing: rate, written: dist.Fixed(ttl)})
		add("*", db.DB, db.Keys-db.KeysWithTTL, false, flow{})
		if suggested += rate; db.KeysWithTTL > busiest.KeysWithTTL {
			busiest = db
		}
	}
	s.assume("Without a dump, all keys are taken to be of one size, none dead, and written steadily with a TTL of twice avg_ttl.")
	if s.Rates != nil && s.Rates.NewKeys != nil && *s.Rates.NewKeys > 1.2*suggested+1 {
		extra := *s.Rates.NewKeys - suggested
		add("short", busiest.DB, 1, true, flow{perSecond: extra, written: dist.Fixed(shortTTL.Milliseconds())})
		s.assume(`INFO shows %s more new keys a second than that. They are the workload "short", whose TTL of %s is a guess.`, number(extra), model.FormatDuration(shortTTL))
	}
}
