package survey

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// A histogram counts sizes or times, in bins about 2% wide.
type histogram map[uint32]*bin

type bin struct {
	count, low, high int64
	sum              float64
}

func (b *bin) merge(other bin) {
	if b.count == 0 {
		*b = other
		return
	}
	b.count, b.sum, b.low, b.high = b.count+other.count, b.sum+other.sum, min(b.low, other.low), max(b.high, other.high)
}

func (b bin) mean() float64 { return b.sum / float64(max(b.count, 1)) }

func (h *histogram) put(number uint32, b bin) {
	at := (*h)[number]
	if at == nil {
		if at = new(bin); *h == nil {
			*h = histogram{}
		}
		(*h)[number] = at
	}
	at.merge(b)
}

func (h *histogram) add(value int64) {
	shift := bits.Len64(uint64(value) >> 6)
	h.put(uint32(shift<<5+int(value>>shift)), bin{1, value, value, float64(value)})
}

func (h *histogram) merge(other histogram) {
	for number, b := range other {
		h.put(number, *b)
	}
}

// bins is a histogram in rising order.
type bins []bin

func (h histogram) sorted() (all bins) {
	for _, number := range slices.Sorted(maps.Keys(h)) {
		all = append(all, *h[number])
	}
	return all
}

func (bs bins) total() (total bin) {
	for _, b := range bs {
		total.merge(b)
	}
	return total
}

// quantile returns the value that a share of the count is at or below.
func (bs bins) quantile(share float64) float64 {
	left := share * float64(bs.total().count)
	for _, b := range bs {
		if left -= float64(b.count); left <= 0 {
			return float64(b.high)
		}
	}
	return 0
}

// cdf returns the share that is at or below x, to the nearest bin.
func (bs bins) cdf() func(x float64) float64 {
	below := make([]float64, len(bs)+1)
	for i, b := range bs {
		below[i+1] = below[i] + float64(b.count)
	}
	return func(x float64) float64 {
		return below[sort.Search(len(bs), func(i int) bool { return float64(bs[i].low) > x })] / below[len(bs)]
	}
}

// distance returns the most by which the share up to some value differs from a distribution's.
func (bs bins) distance(cdf func(float64) float64) (most float64) {
	seen, total := 0.0, float64(bs.total().count)
	for _, b := range bs {
		most = max(most, math.Abs(seen/total-cdf(float64(b.low)-0.5)))
		seen += float64(b.count)
		most = max(most, math.Abs(seen/total-cdf(float64(b.high)+0.5)))
	}
	return most
}

// fits reports whether the bins are within 1% of a distribution, beyond what chance allows at 95%.
func (bs bins) fits(cdf func(float64) float64) bool {
	return bs.distance(cdf) < 0.01+1.36/math.Sqrt(float64(bs.total().count))
}

// A piece is a stretch of values [from, to) over which the count is about even. It may be empty.
type piece struct {
	bins
	from, to float64
	count    float64
}

func (p piece) density() float64 { return p.count / (p.to - p.from) }

func likelihood(count, width float64) float64 {
	if count == 0 {
		return 0
	}
	return count * math.Log(count/width)
}

// bestCut returns the two pieces that fit best in place of p, and by how much log-likelihood.
func (p piece) bestCut() (halves [2]piece, gain float64) {
	below := 0.0
	try := func(i int, at float64) {
		if at <= p.from || at >= p.to {
			return
		}
		if g := likelihood(below, at-p.from) + likelihood(p.count-below, p.to-at) - likelihood(p.count, p.to-p.from); g > gain {
			halves, gain = [2]piece{{p.bins[:i], p.from, at, below}, {p.bins[i:], at, p.to, p.count - below}}, g
		}
	}
	for i, b := range p.bins {
		try(i, float64(b.low))
		below += float64(b.count)
		try(i+1, float64(b.high+1))
	}
	return halves, gain
}

// pieces cuts the bins wherever their density changes by more than chance, starting at from.
func (bs bins) pieces(from float64, most int) []piece {
	const significant = 8 // about one false cut in a hundred histograms
	total := bs.total()
	all := []piece{{bs, from, float64(total.high + 1), float64(total.count)}}
	for len(all) < most {
		at, best, halves := -1, float64(significant), [2]piece{}
		for i, p := range all {
			if cut, gain := p.bestCut(); gain > best {
				at, best, halves = i, gain, cut
			}
		}
		if at < 0 {
			break
		}
		all = slices.Replace(all, at, at+1, halves[:]...)
	}
	return all
}
