package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/histogram"
)

// A rise is deadlines that thicken toward the TTL. Keys that are left alone make an even floor. Above
// it are those to which something is yet to happen: another request that renews them, or a deletion.
// They thin out with age as the wait for that does.
type rise struct {
	ttl     dist.Dist
	floor   float64   // a second
	waiting float64   // keys above the floor
	wait    dist.Dist // milliseconds
	span    float64   // the greatest age, in milliseconds
}

// perSecond returns how often the awaited thing happens.
func (r *rise) perSecond() float64 { return 1000 * r.waiting / dist.MeanUpTo(r.wait, r.span) }

// lapsing returns how many keys reach their deadline a second, once the flow is steady.
func (r *rise) lapsing() float64 {
	return r.floor + r.perSecond()*dist.Tabulate(r.wait).Above(dist.Mean(r.ttl))
}

// A waitForm is a family of waits. It returns the one with those parameters, and its mean up to an age.
type waitForm func(x []float64) (dist.Dist, func(age float64) float64)

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func exponentialWait(x []float64) (dist.Dist, func(float64) float64) {
	mean := math.Exp(x[0])
	return dist.Exponential{Mean: mean}, func(age float64) float64 { return -mean * math.Expm1(-age/mean) }
}

func uniformWait(x []float64) (dist.Dist, func(float64) float64) {
	high := 2 * math.Exp(x[0])
	low := high * logistic(x[1])
	return dist.Uniform{Low: low, High: high}, func(age float64) float64 {
		past := min(max(age, low), high) - low
		return min(age, low) + past - past*past/(2*max(high-low, 1e-9))
	}
}

// readRise returns the likeliest rise in deadlines that start at from, or nil if they show none.
func readRise(left histogram.Bins, pieces []histogram.Piece, from float64) *rise {
	const leastGain, eachParameter = 12, 4 // in log-likelihood
	all := left.Total()
	peak := slices.MaxFunc(pieces, func(a, b histogram.Piece) int {
		return cmp.Compare(a.Density()*(1-2/math.Sqrt(a.Count+1)), b.Density()*(1-2/math.Sqrt(b.Count+1)))
	})
	edge := float64(all.High + 1)
	r := &rise{ttl: dist.Fixed(roundTTL(edge, all.Count))}
	beyond := all.Count - left.Below(peak.To)
	if jittered := beyond > 0.05*all.Count && beyond/(edge-peak.To) < 0.7*peak.Density(); jittered {
		r.ttl = dist.Uniform{Low: roundTTL(peak.From, all.Count), High: roundTTL(edge, all.Count)}
		edge = (peak.From + edge) / 2
	}
	if r.span = edge - from; len(pieces) < 2 || peak.To < from+r.span/2 {
		return nil
	}
	ages := agesOf(left, edge, r.span)
	best, bestCDF := ages.misfit(func(age float64) float64 { return age / r.span })-leastGain, (func(float64) float64)(nil)
	for parameters, form := range []waitForm{exponentialWait, uniformWait} {
		cdfOf := func(x []float64) func(float64) float64 {
			_, upTo := form(x[1:])
			above, whole := logistic(x[0]), upTo(r.span)
			return func(age float64) float64 { return (1-above)*age/r.span + above*upTo(age)/whole }
		}
		start := []float64{-1, math.Log(r.span / 10), -1}[:2+parameters]
		found, err := optimize.Minimize(optimize.Problem{Func: func(x []float64) float64 {
			if x[1] < 0 || x[1] > math.Log(r.span) {
				return math.MaxFloat64
			}
			return ages.misfit(cdfOf(x))
		}}, start, &optimize.Settings{FuncEvaluations: 400}, &optimize.NelderMead{SimplexSize: 1})
		if misfit := found.F + float64(parameters*eachParameter); err == nil && misfit < best {
			r.wait, _ = form(found.X[1:])
			r.waiting = logistic(found.X[0]) * all.Count
			best, bestCDF = misfit, cdfOf(found.X)
		}
	}
	if r.floor = 1000 * (all.Count - r.waiting) / r.span; bestCDF == nil || r.waiting < 0.02*all.Count || ages.distance(bestCDF) > 0.03+1.36/math.Sqrt(all.Count) {
		return nil
	}
	return r
}

// ages is how many keys got their deadline up to each time ago, and since the one before.
type ages []struct{ upTo, count float64 }

func agesOf(left histogram.Bins, edge, span float64) (all ages) {
	count := 0.0
	for i, b := range slices.Backward(left) {
		upTo := span
		if count += b.Count; i > 0 {
			upTo = edge - float64(left[i-1].High+1+b.Low)/2
		}
		if upTo > 0 && (len(all) == 0 || upTo > all[len(all)-1].upTo) {
			all, count = append(all, struct{ upTo, count float64 }{upTo, count}), 0
		}
	}
	return all
}

// misfit returns the negative log-likelihood of the ages.
func (all ages) misfit(cdf func(float64) float64) (misfit float64) {
	below := 0.0
	for _, a := range all {
		upTo := cdf(a.upTo)
		misfit, below = misfit-a.count*math.Log(max(upTo-below, 1e-12)), upTo
	}
	return misfit
}

func (all ages) distance(cdf func(float64) float64) (most float64) {
	total, seen := 0.0, 0.0
	for _, a := range all {
		total += a.count
	}
	for _, a := range all {
		seen += a.count
		most = max(most, math.Abs(seen/total-cdf(a.upTo)))
	}
	return most
}
