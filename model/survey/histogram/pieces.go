package histogram

import (
	"math"
	"slices"
)

// A Piece is a stretch of values [from, to) over which the count is about even. It may be empty.
type Piece struct {
	Bins
	From, To float64
	Count    float64
}

// Density returns the count for each unit of value.
func (p Piece) Density() float64 { return p.Count / (p.To - p.From) }

func likelihood(count, width float64) float64 {
	if count == 0 {
		return 0
	}
	return count * math.Log(count/width)
}

// bestCut returns the two pieces that fit best in place of p, and by how much log-likelihood.
func (p Piece) bestCut() (halves [2]Piece, gain float64) {
	below := 0.0
	try := func(i int, at float64) {
		if at <= p.From || at >= p.To {
			return
		}
		if g := likelihood(below, at-p.From) + likelihood(p.Count-below, p.To-at) - likelihood(p.Count, p.To-p.From); g > gain {
			halves, gain = [2]Piece{{p.Bins[:i], p.From, at, below}, {p.Bins[i:], at, p.To, p.Count - below}}, g
		}
	}
	for i, b := range p.Bins {
		try(i, float64(b.Low))
		below += b.Count
		try(i+1, float64(b.High+1))
	}
	return halves, gain
}

// Pieces cuts the bins wherever their density changes by more than chance, starting at from.
func (bs Bins) Pieces(from float64, most int) []Piece {
	const significant = 8 // about one false cut in a hundred histograms
	total := bs.Total()
	all := []Piece{{bs, from, float64(total.High + 1), total.Count}}
	for len(all) < most {
		at, best, halves := -1, float64(significant), [2]Piece{}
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
