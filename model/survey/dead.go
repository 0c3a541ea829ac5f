package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/theory"
)

// explainDead gives reads to the workloads whose dead are too few for the cycle to have been
// alone in reclaiming them.
func (s *Survey) explainDead() {
	var suspects []*workload
	for _, w := range s.workloads {
		if w.DeadKeys == 0 {
			continue
		}
		if w.sweep = s.sweepSeconds(w.db); w.pool == 0 && w.lapsing > 0 && w.DeadKeys >= 30 && w.oldest > 3 {
			suspects = append(suspects, w)
		}
		if s.Rates == nil || s.Rates.Reads > 0 {
			s.assume("Unless a workload has reads, nobody is taken to read its keys once they are dead. Reads would reclaim them sooner.")
		}
	}
	if s.Server.Profile.Cycle.Choice == profile.RandomDraws {
		return // random draws leave ages just like those that reads do
	}
	// A read that finds a dead key is a miss. The cycle's pace swings, so without INFO's count of
	// misses to go by, it takes a larger shortfall.
	misses, shortfall := math.Inf(1), 0.5
	if s.Rates != nil {
		misses, shortfall = s.Rates.Misses, 0.7
	}
	share := func(w *workload) float64 { return float64(w.DeadKeys) / w.deadIfRead(0) }
	slices.SortStableFunc(suspects, func(a, b *workload) int { return cmp.Compare(share(a), share(b)) })
	for _, w := range suspects {
		if share(w) < shortfall && misses > 0.7*w.lapsing*(1-share(w)) {
			misses -= w.lapsing
			w.readsEach = solve(0, 100/w.oldest, func(r float64) bool { return w.deadIfRead(r) < float64(w.DeadKeys) })
			s.assume("Where fewer keys are dead than the cycle would leave, reads are taken to find the rest, evenly over the family.")
		}
	}
}

// sweepSeconds returns how long the cycle has been taking to get round a database.
func (s *Survey) sweepSeconds(db uint16) float64 {
	var held Holding
	oldest := 0.001
	for _, w := range s.workloads {
		if w.db == db {
			held.add(w.Holding)
			oldest = max(oldest, w.oldest)
		}
	}
	sweep := oldest
	for range 6 { // the cursor meets the dead where they are thickest
		met := float64(held.DeadKeys) / float64(held.KeysWithTTL) / (1 - oldest/sweep/2)
		sweep = max(oldest, (sweep+theory.SweepSeconds(s.Server, float64(held.KeysWithTTL), min(met, 1)))/2)
	}
	return sweep
}

// deadIfRead returns how many would be dead if each key were read that often a second.
func (w *workload) deadIfRead(readsEach float64) (dead float64) {
	const steps = 200
	for step := range steps {
		age := w.oldest * (float64(step) + 0.5) / steps
		dead += w.lapsing * w.oldest / steps * math.Exp(-readsEach*age) * (1 - age/w.sweep)
	}
	return dead
}

// onTheBrink returns how many keys lapsed in the part of a second that the dump's time leaves out.
func (w *workload) onTheBrink() int64 { return min(int64(w.lapsing/2), w.DeadKeys/4, w.live()/4) }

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
