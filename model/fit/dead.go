package fit

import (
	"math"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/census"
	"github.com/ttlsim/ttlsim/model/theory"
)

// waits is how long a cohort's keys stay dead, in seconds.
type waits struct{ oldest, sweep float64 }

func oldestDead(c *cohort) float64 { return c.Age.Sorted().Quantile(0.995) / 1000 }

// waits works out how long the cycle has been taking to get round a cohort's database.
func (f *fitter) waits(of *cohort) waits {
	var held census.Holding
	oldest := 0.001
	for _, c := range f.cohorts {
		if c.DB == of.DB {
			held.Add(c.Holding)
			oldest = max(oldest, oldestDead(c))
		}
	}
	sweep := oldest
	for range 6 { // the cursor meets the dead where they are thickest
		met := float64(held.DeadKeys) / float64(held.KeysWithTTL) / (1 - oldest/sweep/2)
		sweep = max(oldest, (sweep+theory.SweepSeconds(f.Server, float64(held.KeysWithTTL), min(met, 1)))/2)
	}
	return waits{oldest, sweep}
}

// ifRead returns the mean wait of a key that is read that often a second.
func (w waits) ifRead(perSecond float64) (seconds float64) {
	const steps = 20
	// Most of a short wait lies in the first step, so each is integrated exactly.
	for step := range steps {
		from, width := w.oldest*float64(step)/steps, w.oldest/steps
		unread := width
		if perSecond > 0 {
			unread = -math.Exp(-perSecond*from) * math.Expm1(-perSecond*width) / perSecond
		}
		seconds += unread * (1 - (from+width/2)/w.sweep)
	}
	return seconds
}

// guessReads is for a dump alone. It takes a cohort for a cache if its dead are far too few for the
// cycle to have been alone in reclaiming them.
func (f *fitter) guessReads() {
	const shortfall = 0.5 // the cycle's pace swings, so it takes a large one
	for _, c := range f.cohorts {
		// Random draws leave ages just like those that reads do.
		if c.habit != leaves || c.life.shape != steady || c.DeadKeys < 30 || oldestDead(c) < 3 || f.Server.Profile.Cycle.Choice == profile.RandomDraws {
			continue
		}
		if w, wait := f.waits(c), float64(c.DeadKeys)/c.rate; wait < shortfall*w.ifRead(0) {
			each := theory.Solve(0, 100/oldestDead(c), func(perSecond float64) bool { return w.ifRead(perSecond) < wait })
			c.fills, c.pool = true, max(c.life.live+c.rate/each, float64(c.Keys))
			c.reads = c.pool * each
			f.claim(model.Claim{Of: c.name + ".reads", Basis: model.Assumed, Capture: captureInfos},
				"Fewer keys of %s are dead than the cycle would leave, so reads are taken to find the rest, evenly over the family.", c.name)
		}
	}
}

// unswept returns how long the cycle has been away from each stretch of the table. The ages of the
// dead follow from that as the time left follows from TTLs.
func (c *cohort) unswept() dist.Dist {
	ages := c.Age.Sorted()
	life := readLifetimes(ages)
	absences := life.ttl
	if life.shape == uneven {
		absences = sustain(ages.Pieces(0, 6))
		if dist.Mean(absences) < 0.5*ages.Total().Mean() { // they thicken with age, which no sweep leaves
			absences = dist.Fixed(life.last)
		}
	}
	// Where the cursor has only just been there are no dead to show it, so that share is what is left over.
	shown := 1000 * float64(c.DeadKeys) / dist.Mean(absences) / c.rate
	if !(shown < 0.97) || c.pool > 0 {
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
