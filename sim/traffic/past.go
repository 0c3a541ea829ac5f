package traffic

import (
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/model"
)

// A past is how a workload's pace went before some instant. Ages are in milliseconds, and traffic is
// in milliseconds of the plain rate.
type past struct {
	ages, traffic []float64 // both rise from 0
	earlier       float64   // the mean factor before the last age
}

func lookBack(pace *model.Pace, from time.Duration, horizon float64) past {
	const mostStretches, longestSpan = 500_000, 30 * 365 * model.Day
	p := past{ages: []float64{0}, traffic: []float64{0}, earlier: 1}
	for to, span := from, time.Minute; !pace.Constant(0) && p.ages[len(p.ages)-1] < horizon && len(p.ages) < mostStretches && span < longestSpan; to, span = to-span, 2*span {
		var stretches [][2]float64
		for t := to - span; t < to; {
			factor, until := pace.At(t)
			stretches, t = append(stretches, [2]float64{millis(min(until, to) - t), factor}), until
		}
		before := p.traffic[len(p.traffic)-1]
		for _, s := range slices.Backward(stretches) {
			last := len(p.ages) - 1
			p.ages, p.traffic = append(p.ages, p.ages[last]+s[0]), append(p.traffic, p.traffic[last]+s[0]*s[1])
		}
		p.earlier = (p.traffic[len(p.traffic)-1] - before) / millis(span)
	}
	return p
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// within returns the traffic since an age.
func (p *past) within(age float64) float64 { return along(p.ages, p.traffic, age, p.earlier) }

// ageOf returns the age since which there has been that much traffic.
func (p *past) ageOf(traffic float64) float64 { return along(p.traffic, p.ages, traffic, 1/p.earlier) }

func along(xs, ys []float64, x, slopeBeyond float64) float64 {
	i, _ := slices.BinarySearch(xs, x)
	switch i {
	case 0:
		return 0
	case len(xs):
		return ys[i-1] + (x-xs[i-1])*slopeBeyond
	}
	return ys[i-1] + (x-xs[i-1])*(ys[i]-ys[i-1])/(xs[i]-xs[i-1])
}
