package theory

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ttlsim/ttlsim/model"
)

// A Drain is how a cohort that lapses at once goes, among keys that outlive it.
type Drain struct {
	Keys, Cohort float64
	// SweepSeconds is how long the cursor takes to get round. It is 0 where keys are drawn at random.
	SweepSeconds  float64
	KeysPerSecond float64 // examined, at first

	curve  interp.PiecewiseLinear // share reclaimed, by seconds since the deadline
	tick   float64
	spread float64 // the sweep's standard deviation, in seconds
}

// NewDrain predicts the drain of a cohort among that many keys with a TTL, its own included.
func NewDrain(s *model.Scenario, keys, cohort float64) (*Drain, bool) {
	if !plainServer(s) || keys < minKeys || cohort < 1 {
		return nil, false
	}
	c, p := newCycle(s, keys), cohort/keys
	// With few survivors the table shrinks on the way, and stalls while it does.
	if c.runsFastCycles(p) || keys-cohort < 0.14*c.buckets*float64(s.Profile.Tables.Bucket.Slots()) {
		return nil, false
	}
	first := c.pace(p)
	d := &Drain{Keys: keys, Cohort: cohort, KeysPerSecond: first.keysPerSecond, tick: 1 / first.ticksPerSecond}
	if c.sampling() {
		return d, d.curve.Fit(c.sampledDrain(cohort)) == nil
	}
	// The cursor only ever meets keys that it has not yet cleaned, so its pace never changes.
	d.SweepSeconds = keys / first.keysPerSecond
	d.spread = math.Sqrt(d.SweepSeconds * d.tick * (1 - first.stop))
	return d, d.curve.Fit([]float64{0, d.SweepSeconds}, []float64{0, 1}) == nil
}

const chainLimit = 12

// sampledDrain follows the buckets by how many live and dead keys they hold. A draw picks a
// non-empty bucket, then one key in it.
func (c *cycle) sampledDrain(cohort float64) (seconds, shares []float64) {
	var buckets [chainLimit][chainLimit]float64 // the share that hold [live][dead] keys
	liveKeys, deadKeys := distuv.Poisson{Lambda: (c.keys - cohort) / c.buckets}, distuv.Poisson{Lambda: cohort / c.buckets}
	for live := range buckets {
		for dead := range buckets[live] {
			buckets[live][dead] = liveKeys.Prob(float64(live)) * deadKeys.Prob(float64(dead))
		}
	}
	seconds, shares = []float64{0}, []float64{0}
	for t, share, draws := 0.0, 0.0, 0.002; share < 0.9995 && len(shares) < 5000; draws = min(1.03*draws, 0.02) {
		// In this step each non-empty bucket is drawn that many times.
		occupied, hits := 1-buckets[0][0], 0.0
		for live := range buckets {
			for dead := 1; dead < chainLimit; dead++ {
				hit := buckets[live][dead] * draws * float64(dead) / float64(live+dead)
				buckets[live][dead] -= hit
				buckets[live][dead-1] += hit
				hits += hit
			}
		}
		t += draws * occupied * c.buckets / c.pace(hits/draws/occupied).keysPerSecond
		share += hits * c.buckets / cohort
		seconds, shares = append(seconds, t), append(shares, share)
	}
	return seconds, shares
}

// Over fewer ticks than this, where the first falls matters.
const minTicks = 40

// Share returns the expected share reclaimed some seconds after the deadline.
func (d *Drain) Share(seconds float64) (float64, bool) {
	// Near the sweep's end, some runs have finished and others not.
	nearEnd := d.SweepSeconds > 0 && math.Abs(seconds-d.SweepSeconds) < 2*d.spread && d.spread > 0.05*d.SweepSeconds
	return d.curve.Predict(seconds), seconds >= minTicks*d.tick && !nearEnd
}

// Wait returns the time by which a share of the cohort is gone.
func (d *Drain) Wait(share float64) (float64, bool) {
	const steps, longest = 1 << 40, 1e8
	seconds := longest * float64(sort.Search(steps, func(i int) bool { return d.curve.Predict(longest*float64(i)/steps) >= share })) / steps
	_, known := d.Share(seconds)
	return seconds, known && seconds < longest
}

// Reclaimed returns the distribution of the number reclaimed some seconds after the deadline. It
// holds while the cohort is too small a share to make rounds repeat, so that keys go independently.
func (d *Drain) Reclaimed(seconds float64) (distuv.Binomial, bool) {
	share, known := d.Share(seconds)
	return distuv.Binomial{N: d.Cohort, P: share}, known && d.Cohort < 0.01*d.Keys && share < 1
}
