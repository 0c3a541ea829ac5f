package fit

import (
	"math"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/histogram"
)

// lifetimes is what some deadlines say of the writes behind them. Keys written at a steady rate leave
// deadlines that are evenly spread up to their TTL, so the rate is the density of the nearest
// deadlines, and each drop in density is a TTL.
type lifetimes struct {
	shape shape
	ttl   dist.Dist
	rate  float64 // a second, if the shape shows it

	live        float64
	first, last float64 // the nearest and the farthest deadline, in milliseconds
	latest      float64 // the density of the farthest deadlines, a second
	tapers      bool    // they thin out toward the end, as TTLs drawn at random do
	rise        *rise   // nil unless they thicken toward the end
}

// shape is how deadlines are spread.
type shape uint8

const (
	none   shape = iota
	steady       // as writes at a constant rate leave them
	uneven       // some are near, but writes have not been constant
	young        // none is near: writes began lately, or have ended
	shared       // most are one and the same
)

func readLifetimes(left histogram.Bins) (l lifetimes) {
	all := left.Total()
	if l.live, l.first, l.last = all.Count, float64(all.Low), float64(all.High); l.live == 0 {
		return lifetimes{ttl: dist.Fixed(1000)}
	}
	l.shape, l.ttl = young, dist.Fixed(roundTTL(l.last, l.live))
	const few, oneMoment = 10, 1500
	if low, high := left.Quantile(0.15), left.Quantile(0.85); l.live >= few && low > 2*oneMoment && left.Below(high+1)-left.Below(high-oneMoment) > 0.7*l.live {
		l.shape, l.last, l.latest = shared, high, math.Inf(1)
		return l
	}
	pieces := stretches(left, 0)
	from, empty := 0.0, pieces[0].Count < 5 && len(pieces) > 1 || l.live < few
	if empty && l.live >= few {
		from, pieces = l.first, stretches(left, l.first)
	}
	mean := l.live / (l.last + 1 - from)
	end := max((l.last-from)/20, min(30/mean, (l.last-from)/2), 1)
	l.latest = 1000 * (l.live - left.Below(l.last+1-end)) / end
	if l.tapers = l.latest < 0.5*1000*mean; l.live >= few {
		l.rise = readRise(left, pieces, from)
	}
	if empty {
		return l
	}
	nearest, sustained := pieces[0], sustain(pieces)
	switch l.rate = 1000 * nearest.Density(); {
	case dist.Mean(sustained)*nearest.Density() > 0.93*l.live:
		l.shape, l.ttl = steady, roundTTLs(sustained, l.live)
		l.simplify(left, nearest, len(sustained))
		l.rate = 1000 * l.live / dist.Mean(l.ttl)
	case !l.tapers && nearest.Density() < 3*mean: // one TTL, written in waves
		l.shape, l.rate = uneven, 1000*l.live/dist.Mean(l.ttl)
	default: // a steady flow, and beyond it keys that were written otherwise
		l.shape, l.ttl = uneven, roundTTLs(sustained, l.live)
	}
	return l
}

// stretches cuts deadlines where their density changes. Clients write in batches, and the spikes and
// gaps that those leave say nothing of TTLs, so a narrow piece is joined to the next.
func stretches(left histogram.Bins, from float64) (joined []histogram.Piece) {
	pieces := left.Pieces(from, 24)
	least := min(1000, (pieces[len(pieces)-1].To-from)/20)
	for _, p := range pieces {
		if n := len(joined) - 1; n >= 0 && joined[n].To-joined[n].From < max(least, 0.02*(joined[n].From-from)) {
			joined[n] = histogram.Piece{From: joined[n].From, To: p.To, Count: joined[n].Count + p.Count}
		} else {
			joined = append(joined, p)
		}
	}
	if n := len(joined) - 1; n > 0 && joined[n].To-joined[n].From < least/4 {
		joined[n-1].To, joined[n-1].Count = joined[n].To, joined[n-1].Count+joined[n].Count
		return joined[:n]
	}
	return joined
}

// fresh reports whether the farthest deadline is a round TTL away, as if it had just been set.
func (l *lifetimes) fresh() bool {
	// Nobody types 23h57m. That is a day's TTL that was set three minutes ago.
	unit := float64(time.Minute.Milliseconds())
	if l.last > 120*unit {
		unit *= 30
	}
	short := math.Ceil(l.last/unit)*unit - l.last
	return l.latest > 0.5 && !l.tapers && (short < 1000+5000/l.latest || short > unit-1000)
}

// sustain returns the TTLs of the largest steady flow that fits under the pieces.
func sustain(pieces []histogram.Piece) (ttls dist.Mix) {
	level := pieces[0].Density()
	for i, p := range pieces {
		next := 0.0
		if i+1 < len(pieces) {
			next = min(level, pieces[i+1].Density())
		}
		if next < level {
			ttls, level = append(ttls, dist.Part{Dist: dist.Fixed(p.To), Weight: (level - next) / pieces[0].Density()}), next
		}
	}
	return ttls
}

// simplify prefers a TTL that takes fewer words than a mix of that many, if one fits as well.
func (l *lifetimes) simplify(left histogram.Bins, nearest histogram.Piece, parts int) {
	// A uniform TTL leaves a mean of (a*a + a*b + b*b) / 3(a+b), which is solved here for a.
	n, m := l.live, left.Total().Mean()
	b := l.last * (1 + 1/math.Sqrt(n))
	a := (3*m - b + math.Sqrt(max(0, (3*m-b)*(3*m+3*b)))) / 2
	for _, simple := range []dist.Dist{dist.Exponential{Mean: round3(m)}, dist.Uniform{Low: roundTTL(min(max(a, 0), b), n), High: roundTTL(b, n)}} {
		mean := dist.Mean(simple)
		cdf := func(x float64) float64 { return dist.MeanUpTo(simple, x) / mean }
		// The nearest deadlines may be few, but they decide the rate.
		if parts > 1 && math.Abs(n*cdf(nearest.To)/nearest.Count-1) <= 0.1 && left.Fits(cdf) {
			l.ttl = simple
			return
		}
	}
}

// ttlSinceItBegan returns the TTL of young keys that have been written at that rate.
func (l *lifetimes) ttlSinceItBegan(rate float64) dist.Dist {
	age := 1000 * l.live / rate
	if !l.tapers || l.first+age >= l.last {
		return l.ttl
	}
	return dist.Uniform{Low: roundTTL(l.first+age, l.live), High: roundTTL(l.last, l.live)}
}

// period returns the time between shared deadlines: a round one that fits how long keys have taken
// to gather at that rate.
func (l *lifetimes) period(rate float64) time.Duration {
	least := time.Duration(min(l.last+0.8*1000*l.live/max(rate, 1e-9), float64(model.MaxDuration.Milliseconds()))) * time.Millisecond
	for _, round := range []time.Duration{time.Minute, 5 * time.Minute, time.Hour, model.Day, 7 * model.Day} {
		if round >= least {
			return round
		}
	}
	return min(max(30*model.Day, time.Duration(l.last)*time.Millisecond).Round(time.Second), model.MaxDuration)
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
	millis = min(millis, float64(model.MaxTTL.Milliseconds()))
	for _, unit := range []time.Duration{model.Day, time.Hour, time.Minute, 5 * time.Second, time.Second} {
		step := float64(unit.Milliseconds())
		if near := math.Round(millis/step) * step; math.Abs(near-millis) <= min(0.1, 0.01+2/keys)*millis {
			return max(near, 1)
		}
	}
	return max(1, round3(millis))
}
