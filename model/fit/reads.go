package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/histogram"
	"github.com/ttlsim/ttlsim/model/theory"
)

// absent names the workload of reads that never find their key.
const absent = "absent"

// fitReads shares INFO's hits and misses among the cohorts.
func (f *fitter) fitReads() {
	if f.Rates == nil {
		f.guessReads()
		f.claim(model.Claim{Of: "reads", Basis: model.Unknown, Affects: []string{"hit-ratio"}, Capture: captureInfos}, "The files do not count reads.")
	}
	if f.Rates == nil || f.Rates.Reads == 0 {
		return
	}
	hits, misses := f.Rates.Reads-f.Rates.Misses, f.Rates.Misses
	noise := 3 * math.Sqrt((misses+1)/f.Rates.Seconds)
	for _, c := range f.cohorts {
		if (c.habit == renews || c.habit == rewrites) && hits > 0.5*c.touches {
			c.reads, hits = c.touches, max(0, hits-c.touches)
			if hits < 0.15*c.touches {
				hits = 0 // the rise only estimates them
			}
			if c.fills = c.rate <= 1.15*misses+noise || c.habit == rewrites; c.fills {
				misses -= c.rate
			}
		}
	}
	var caches []*cohort
	for _, c := range f.likelyCaches() {
		if hits > 0.05*c.rate && c.rate > 0.05*f.Rates.Misses && c.rate <= 1.15*misses+noise && misses > noise {
			caches, misses = append(caches, c), misses-c.rate
		}
	}
	if misses > 0.1*f.Rates.Misses+noise {
		f.absentReads = misses
	}
	f.shareHits(caches, hits)
}

// likelyCaches returns the cohorts that may be written when a read misses. Those whose dead wait least
// come first, as reads reclaim them.
func (f *fitter) likelyCaches() []*cohort {
	found := slices.DeleteFunc(slices.Clone(f.cohorts), func(c *cohort) bool {
		return c.rate == 0 || c.habit != leaves || c.basis == model.Assumed || c.life.shape == shared || !c.TTL && !f.evicts(c) || c.Live() < 10
	})
	wait := func(c *cohort) float64 {
		if c.life.shape != steady && c.life.shape != uneven && !f.evicts(c) {
			return math.Inf(1)
		}
		return float64(c.DeadKeys) / c.rate
	}
	slices.SortStableFunc(found, func(a, b *cohort) int { return cmp.Or(cmp.Compare(wait(a), wait(b)), cmp.Compare(b.rate, a.rate)) })
	return found
}

// shareHits goes by idle times where the dump has them. Otherwise hits go to the caches or, if there
// is none, to the keys that stay.
func (f *fitter) shareHits(caches []*cohort, hits float64) {
	const lately = 4 // seconds
	weights, total := map[*cohort]float64{}, 0.0
	for _, c := range f.cohorts {
		switch cache, idle := slices.Contains(caches, c), c.Idle.Sorted(); {
		case len(idle) > 0 && (cache || c.rate == 0 && c.habit == leaves):
			weights[c] = max(0, idle.Below(lately)/lately-c.rate)
		case cache, caches == nil && c.habit == leaves && (!c.TTL || c.basis == model.Assumed || c.rate == 0):
			weights[c] = float64(c.Live())
		}
		total += weights[c]
	}
	for _, c := range f.cohorts {
		share := weights[c] / max(total, 1e-9)
		if slices.Contains(caches, c) {
			c.fills, c.reads = true, c.rate+max(hits*share, 0.05*c.rate)
			f.fitCache(c)
		} else if hits*share > 0 {
			c.reads = hits * share
		}
	}
}

// A cacheFit finds how many keys a cache's reads pick among, and how unevenly.
type cacheFit struct {
	*cohort
	ttl      float64 // seconds
	recency  bool
	filling  bool    // it has yet to lose a key
	interval float64 // over which its misses were counted, in seconds
}

func (f *fitter) cacheFit(c *cohort) cacheFit {
	fit := cacheFit{cohort: c, ttl: math.Inf(1), filling: c.life.shape == young && !f.evicts(c), interval: f.Rates.Seconds}
	if fit.recency = fit.filling || f.evicts(c) && f.Server.Config.Policy.Stamped(); c.TTL {
		fit.ttl = dist.Mean(c.life.ttl) / 1000
	}
	return fit
}

// sized returns the cache with that exponent that misses as often as this one did, and its keys.
func (c cacheFit) sized(zipf float64) (cache theory.Cache, keys, misses float64) {
	const mostTimesLarger = 1000
	live := float64(c.Live())
	try := func(keys float64) {
		cache = theory.NewCache(math.Ceil(keys), zipf, c.reads, c.ttl, c.recency)
		keep := cache.Keep(live)
		if c.life.shape == steady || c.life.shape == uneven && !c.recency {
			keep = math.Inf(1)
		} else if c.filling {
			keep = max(keep-c.interval/2, keep/2)
		}
		_, misses = cache.Held(keep)
	}
	keys = theory.SolveLog(float64(c.Keys)+1, mostTimesLarger*float64(c.Keys), func(keys float64) bool { try(keys); return misses >= c.rate })
	try(keys)
	return cache, math.Ceil(keys), misses
}

// The exponents that real caches have, and the order of how many more keys are asked for than are held.
const usualZipf, leastZipf, mostZipf, usualPool = 0.8, 0.4, 1.1, 10

func (f *fitter) fitCache(c *cohort) {
	fit := f.cacheFit(c)
	evidence, from := f.popularityEvidence(c)
	misfit := func(zipf float64) float64 {
		cache, keys, misses := fit.sized(zipf)
		unusual := square((zipf-usualZipf)/0.4) + square(math.Log10(keys/float64(c.Keys)/usualPool)/0.5)
		return evidence(cache) + unusual + square(math.Log(misses/c.rate)/0.01)
	}
	for step, least := 0.25, math.Inf(1); step > 0.005; step /= 3 {
		from, to := c.zipf-2*step, c.zipf+2*step
		if math.IsInf(least, 1) {
			from, to = 0, 1.5
		}
		for zipf := max(from, 0); zipf <= to+1e-9; zipf += step {
			if m := misfit(zipf); m < least {
				least, c.zipf = m, math.Round(zipf*1000)/1000
			}
		}
	}
	_, c.pool, _ = fit.sized(c.zipf)
	claim := model.Claim{Of: c.name + ".zipf", Basis: model.Inferred}
	// Evidence that would suit a rather different exponent as well is not enough.
	const different, twoErrors = 0.15, 4
	shown := func(zipf float64) float64 { cache, _, _ := fit.sized(max(zipf, 0)); return evidence(cache) }
	if from != "" && shown(c.zipf-different) > shown(c.zipf)+twoErrors {
		f.claim(claim, "The %s of %s, and its misses, fit reads that pick among %s keys with a Zipf exponent of %s.", from, c.name, number(c.pool), number(c.zipf))
		return
	}
	claim.Basis, claim.Capture = model.Assumed, captureMonitor
	for _, zipf := range []float64{min(leastZipf, c.zipf/2), max(mostZipf, c.zipf)} {
		// Too uneven a popularity cannot miss as often as this cache does.
		zipf = theory.Solve(zipf, c.zipf, func(zipf float64) bool { _, _, misses := fit.sized(zipf); return misses > 0.98*c.rate })
		_, keys, _ := fit.sized(zipf)
		set := c.assign("keys", keys)
		for _, s := range c.slices {
			set = append(set, s.name+".zipf="+number(zipf))
		}
		claim.Range = append(claim.Range, set)
	}
	f.claim(claim, "%s is written as often as reads miss, so it is taken for a cache. The files hardly show how uneven its reads are; a Zipf exponent of %s is used.", c.name, number(c.zipf))
}

func square(x float64) float64 { return x * x }

// popularityEvidence returns how badly a cache would explain what the dump shows of a cohort's use, in
// squared standard errors, and what shows it well.
func (f *fitter) popularityEvidence(c *cohort) (misfit func(theory.Cache) float64, from string) {
	if idle := c.Idle.Sorted(); idle.Quantile(0.6) >= 4 {
		return idleEvidence(idle), "idle times"
	}
	if uses := c.Uses.Sorted(); uses.Total().High >= 10 {
		return f.counterEvidence(uses), "LFU counters"
	}
	if c.DeadKeys < 30 || c.life.shape == young {
		return func(theory.Cache) float64 { return 0 }, ""
	}
	waits := f.waits(c)
	return func(cache theory.Cache) float64 {
		return square(math.Log(cache.Dead(waits.ifRead)/float64(c.DeadKeys)) / 0.25)
	}, ""
}

// idleEvidence compares the keys that were used within each time with those that a cache would hold
// if it kept them for that long. Older ones are left out, as eviction has begun to thin them.
func idleEvidence(idle histogram.Bins) func(theory.Cache) float64 {
	return func(cache theory.Cache) (misfit float64) {
		cache.Recency = true
		// Idle times are differences of whole seconds, so all are off by one unknown part of a second.
		var offs []float64
		for seconds := 2.0; seconds <= idle.Quantile(0.6); seconds = math.Ceil(seconds * 1.3) {
			offs = append(offs, cache.Keep(idle.Below(seconds))-seconds)
		}
		shift := min(max(offs[0], -1.2), 0.2)
		for i, seconds := 0, 2.0; i < len(offs); i, seconds = i+1, math.Ceil(seconds*1.3) {
			chance := seconds / math.Sqrt(idle.Below(seconds)+1) // in how many requests there were
			misfit += square((offs[i] - shift) / (0.05 + 0.01*seconds + chance))
		}
		return misfit
	}
}

// counterEvidence compares each counter with the one that the key of its rank would have reached.
func (f *fitter) counterEvidence(uses histogram.Bins) func(theory.Cache) float64 {
	age, total := min(f.uptime(), 30*model.Day.Seconds()), uses.Total()
	var ranks, paces []float64
	for counter := 8.0; total.Count-uses.Below(counter) >= 5; counter = math.Ceil(counter * 1.15) {
		ranks = append(ranks, total.Count-uses.Below(counter))
		paces = append(paces, theory.SolveLog(1e-4, 1e7, func(pace float64) bool { return theory.LFUCounter(pace, age, &f.Server.Config) >= counter-1 }))
	}
	return func(cache theory.Cache) (misfit float64) {
		for i, rank := range ranks {
			misfit += square(math.Log(cache.ReadsOfRank(rank)/paces[i])/0.3) / float64(len(ranks)) // they err together
		}
		return misfit
	}
}
