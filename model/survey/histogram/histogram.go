// Package histogram counts sizes and times in little memory, and finds the stretches over which
// they are evenly spread.
package histogram

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// A Histogram counts values from 0 up: exactly to 127, and then in bins about 1% wide.
type Histogram map[uint32]*Bin

// A Bin is some values that lie close together.
type Bin struct {
	Count, Sum float64
	Low, High  int64
}

// Merge adds another's values.
func (b *Bin) Merge(other Bin) {
	if b.Count == 0 {
		*b = other
		return
	}
	b.Count, b.Sum, b.Low, b.High = b.Count+other.Count, b.Sum+other.Sum, min(b.Low, other.Low), max(b.High, other.High)
}

// Mean returns the mean value, or 0 if there is none.
func (b Bin) Mean() float64 { return b.Sum / max(b.Count, 1e-9) }

func numberOf(value int64) uint32 {
	shift := bits.Len64(uint64(value) >> 7)
	return uint32(shift<<6 + int(value>>shift))
}

func (h *Histogram) put(number uint32, b Bin) {
	at := (*h)[number]
	if at == nil {
		if at = new(Bin); *h == nil {
			*h = Histogram{}
		}
		(*h)[number] = at
	}
	at.Merge(b)
}

// Add counts a value that many times.
func (h *Histogram) Add(value int64, times float64) {
	h.put(numberOf(value), Bin{times, times * float64(value), value, value})
}

// Merge adds another's values.
func (h *Histogram) Merge(other Histogram) {
	for number, b := range other {
		h.put(number, *b)
	}
}

// Shift adds an amount to every value. Those that end up negative are returned apart, by how far.
func (h Histogram) Shift(by int64) (shifted, below Histogram) {
	for _, b := range h.Sorted() {
		// It is filed by its edge and not by its values, so that histograms that are shifted alike still line up.
		width := bits.Len64(uint64(b.Low) >> 7)
		edge := b.Low>>width<<width + by
		b.Sum, b.Low, b.High = b.Sum+float64(by)*b.Count, b.Low+by, b.High+by
		if b.Mean() < 0 {
			below.put(numberOf(max(-edge, 0)), Bin{b.Count, -b.Sum, max(-b.High, 0), -b.Low})
		} else {
			shifted.put(numberOf(max(edge, 0)), Bin{b.Count, b.Sum, max(b.Low, 0), b.High})
		}
	}
	return shifted, below
}

// Bins is a histogram in rising order.
type Bins []Bin

// Sorted returns the bins in order.
func (h Histogram) Sorted() (all Bins) {
	for _, number := range slices.Sorted(maps.Keys(h)) {
		all = append(all, *h[number])
	}
	return all
}

// Total returns all the values as one bin.
func (bs Bins) Total() (total Bin) {
	for _, b := range bs {
		total.Merge(b)
	}
	return total
}

// Below returns how many values are less than x, taking those of each bin to be evenly spread.
func (bs Bins) Below(x float64) (count float64) {
	for _, b := range bs {
		count += b.Count * min(max((x-float64(b.Low))/float64(b.High+1-b.Low), 0), 1)
	}
	return count
}

// Quantile returns the value that a share of the count is at or below.
func (bs Bins) Quantile(share float64) float64 {
	left := share * bs.Total().Count
	for _, b := range bs {
		if left -= b.Count; left <= 0 {
			return float64(b.High)
		}
	}
	return 0
}

// CDF returns the share that is at or below x, to the nearest bin.
func (bs Bins) CDF() func(x float64) float64 {
	below := make([]float64, len(bs)+1)
	for i, b := range bs {
		below[i+1] = below[i] + b.Count
	}
	return func(x float64) float64 {
		return below[sort.Search(len(bs), func(i int) bool { return float64(bs[i].Low) > x })] / below[len(bs)]
	}
}

// Distance returns the most by which the share up to some value differs from a distribution's.
func (bs Bins) Distance(cdf func(float64) float64) (most float64) {
	seen, total := 0.0, bs.Total().Count
	for _, b := range bs {
		most = max(most, math.Abs(seen/total-cdf(float64(b.Low)-0.5)))
		seen += b.Count
		most = max(most, math.Abs(seen/total-cdf(float64(b.High)+0.5)))
	}
	return most
}

// Fits reports whether the bins are within 1% of a distribution, beyond what chance allows at 95%.
func (bs Bins) Fits(cdf func(float64) float64) bool {
	return bs.Distance(cdf) < 0.01+1.36/math.Sqrt(bs.Total().Count)
}
