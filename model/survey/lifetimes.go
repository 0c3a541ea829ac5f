package survey

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// A flow is the writes that would keep up what a dump shows. Keys written at a steady rate leave
// deadlines that are evenly spread up to their TTL, so the rate is the density of the nearest
// deadlines, and each drop in density is a TTL.
type flow struct {
	perSecond float64
	written   dist.Dist // the TTL
	remaining dist.Dist // the time that the live have left; nil if that follows from the TTL

	// pool is set if keys are written again before they lapse, which thins the nearest deadlines.
	pool, lapsing float64
	// latest is the density of the farthest deadlines, a second: the rate, if writes began lately.
	latest float64
}

// The dump's time is in whole seconds, so the first is partly past.
const brinkMillis = 1024

func fitFlow(left bins) (f flow) {
	all := left.total()
	n := float64(all.count)
	f.written = dist.Fixed(roundTTL(float64(all.high), n))
	past, from := left, 0.0
	if i := slices.IndexFunc(left, func(b bin) bool { return b.low >= brinkMillis }); all.high > 2*brinkMillis {
		past, from = left[i:], brinkMillis
	}
	pieces := past.pieces(from, 12)
	pieces[0].count, pieces[0].from = pieces[0].density()*pieces[0].to, 0
	first, last := pieces[0], pieces[len(pieces)-1]
	sustained, rising := sustain(pieces), true
	for _, p := range pieces {
		rising = rising && p.density() >= 0.7*first.density()
	}
	f.perSecond, f.latest = 1000*first.density(), 1000*last.density()
	share := dist.Mean(sustained) * first.density() / n
	switch {
	case all.count < 10 || first.count < 5:
		f.perSecond, f.remaining = 0, spread(left, 6)
	case share > 0.93:
		f.fitSteady(left, first, sustained)
	case rising && share < 0.85:
		f.fitPool(n, last.to/1000)
		f.remaining = spread(left, 6)
	default:
		f.written, f.remaining = roundTTLs(sustained, n), spread(left, 8)
	}
	if f.pool == 0 {
		f.lapsing = f.perSecond
	}
	return f
}

// sustain returns the TTLs of the largest steady flow that fits under the pieces.
func sustain(pieces []piece) (ttls dist.Mix) {
	level := pieces[0].density()
	for i, p := range pieces {
		next := 0.0
		if i+1 < len(pieces) {
			next = min(level, pieces[i+1].density())
		}
		if next < level {
			ttls, level = append(ttls, dist.Part{Dist: dist.Fixed(p.to), Weight: (level - next) / pieces[0].density()}), next
		}
	}
	return ttls
}

// fitSteady prefers a TTL that takes fewer words than the mix, if one fits as well.
func (f *flow) fitSteady(left bins, nearest piece, mix dist.Mix) {
	all := left.total()
	n, high := float64(all.count), float64(all.high)
	f.written = roundTTLs(mix, n)
	// A uniform TTL leaves a mean of (a*a + a*b + b*b) / 3(a+b), which is solved here for a.
	b, m := high*(1+1/math.Sqrt(n)), all.mean()
	a := (3*m - b + math.Sqrt(max(0, (3*m-b)*(3*m+3*b)))) / 2
	for _, simple := range []dist.Dist{dist.Exponential{Mean: m}, dist.Uniform{Low: min(max(a, 0), b), High: b}} {
		mean := dist.Mean(simple)
		cdf := func(x float64) float64 { return dist.MeanUpTo(simple, x) / mean }
		// The nearest deadlines may be few, but they decide the rate.
		if len(mix) < 2 || math.Abs(n*cdf(nearest.to)/nearest.count-1) > 0.1 || !left.fits(cdf) {
			continue
		}
		f.perSecond, f.written = 1000*n/mean, dist.Exponential{Mean: round3(m)}
		if u, uniform := simple.(dist.Uniform); uniform {
			f.written = dist.Uniform{Low: roundTTL(u.Low, n), High: roundTTL(u.High, n)}
		}
		return
	}
}

// fitPool finds how often each key is written again, given how many are alive and how many lapse.
func (f *flow) fitPool(live, ttlSeconds float64) {
	f.lapsing = f.perSecond
	rewrites := solve(0, 50/ttlSeconds, func(w float64) bool { return math.Expm1(w*ttlSeconds)/w > live/f.lapsing })
	f.pool = live / -math.Expm1(-rewrites*ttlSeconds)
	f.perSecond = f.pool * rewrites
}

// solve returns the least x between low and high at which enough holds.
func solve(low, high float64, enough func(x float64) bool) float64 {
	for range 40 {
		if x := (low + high) / 2; enough(x) {
			high = x
		} else {
			low = x
		}
	}
	return high
}

// spread returns a few even stretches that follow the bins, and have the same mean.
func spread(values bins, most int) dist.Dist {
	all := values.total()
	var stretches bins
	for _, p := range values.pieces(float64(all.low), 2*most-1) {
		b, n := p.total(), len(stretches)-1
		switch {
		case b.count == 0:
		case n >= 0 && 50*min(b.count, stretches[n].count) < all.count && 4*b.low <= 5*stretches[n].high:
			stretches[n].merge(b) // a sliver beside its neighbour is not worth a line
		default:
			stretches = append(stretches, b)
		}
	}
	var mix dist.Mix
	for _, b := range stretches {
		half := min(b.mean()-float64(b.low), float64(b.high)-b.mean())
		mix = append(mix, dist.Part{Dist: dist.Uniform{Low: b.mean() - half, High: b.mean() + half}, Weight: float64(b.count) / float64(all.count)})
	}
	if len(mix) > most+2 {
		return spread(values, most-1)
	}
	return mix
}

func roundTTLs(ttls dist.Mix, keys float64) (rounded dist.Mix) {
	for _, p := range ttls {
		ttl := dist.Fixed(roundTTL(dist.Mean(p), keys))
		if n := len(rounded) - 1; n >= 0 && rounded[n].Dist == dist.Dist(ttl) {
			rounded[n].Weight += p.Weight
		} else {
			rounded = append(rounded, dist.Part{Dist: ttl, Weight: p.Weight})
		}
	}
	return rounded
}

// roundTTL returns the TTL that someone would have typed, where that many keys have up to so long left.
func roundTTL(millis, keys float64) float64 {
	if millis < 2500 {
		return max(1, round3(millis))
	}
	millis = min(millis-500, float64(model.MaxTTL.Milliseconds())) // the dump's time is rounded down
	for _, unit := range []time.Duration{model.Day, time.Hour, time.Minute} {
		step := float64(unit.Milliseconds())
		if near := math.Round(millis/step) * step; math.Abs(near-millis) <= min(0.1, 0.01+2/keys)*millis {
			return near
		}
	}
	return math.Round(millis/1000) * 1000
}

// round3 rounds to three digits.
func round3(n float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return rounded
}
