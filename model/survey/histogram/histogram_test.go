package histogram_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ttlsim/ttlsim/model/survey/histogram"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestAStepInDensityIsFound(t *testing.T) {
	var h histogram.Histogram
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 20_000 {
		h.Add(rng.Int64N([]int64{10_000, 60_000}[i%2]), 1)
	}
	// Bins are 1% wide.
	if pieces := h.Sorted().Pieces(0, 8); len(pieces) != 2 || !simtest.Near(pieces[0].To, 10_000, 0.02) || !simtest.Near(pieces[0].Density()/pieces[1].Density(), 7, 0.05) {
		t.Errorf("there are %d pieces, and the first ends at %g", len(pieces), pieces[0].To)
	}
}

func TestShiftingSetsApartWhatFallsBelowZero(t *testing.T) {
	var h histogram.Histogram
	h.Add(10, 3)
	h.Add(100, 1)
	kept, below := h.Shift(-30)
	if k, b := kept.Sorted().Total(), below.Sorted().Total(); k.Count != 1 || k.Mean() != 70 || b.Count != 3 || b.Mean() != 20 {
		t.Errorf("%+v and %+v", k, b)
	}
}
