package dist_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ttlsim/ttlsim/model/dist"
)

// None of these has a standard deviation over twice its mean, so the mean of 200,000 draws is within
// 0.5% at one standard error. 2% is four of those.
func TestDrawsAgreeWithAtoms(t *testing.T) {
	rng, mix := rand.New(rand.NewPCG(1, 1)), dist.Mix{{Dist: dist.Fixed(10), Weight: 0.9}, {Dist: dist.Fixed(100), Weight: 0.1}}
	for d, mean := range map[*dist.Dist]float64{
		new(dist.Dist(dist.Uniform{Low: 5, High: 15})):     10,
		new(dist.Dist(dist.Exponential{Mean: 8})):          8,
		new(dist.Dist(dist.LogNormal{Median: 1, P99: 10})): math.Exp(math.Pow(math.Ln10/2.32635, 2) / 2),
		new(dist.Dist(mix)):                                19,
		new(dist.Residual(mix)):                            (0.9*100 + 0.1*10_000) / 2 / 19,
	} {
		const draws = 200_000
		drawn := 0.0
		for range draws {
			drawn += (*d).Draw(rng) / draws
		}
		if math.Abs(drawn/mean-1) > 0.02 || math.Abs(dist.Mean(*d)/mean-1) > 0.02 {
			t.Errorf("%+v: draws give %g and atoms %g, not %g", *d, drawn, dist.Mean(*d), mean)
		}
	}
}

// The standard error of a share of 200,000 draws is at most 0.0011.
func TestPopularityFollowsZipf(t *testing.T) {
	const items, draws = 100_000, 200_000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, exponent := range []float64{0, 0.6, 1, 1.5} {
		head, total, drawn, p := 0.0, 0.0, 0.0, dist.NewPopularity(items, exponent, 1)
		for i := 1.0; i <= items; i++ {
			if total += math.Pow(i, -exponent); i == 5000 {
				head = total
			}
		}
		for range draws {
			if p.Draw(rng) <= 5000 {
				drawn += 1.0 / draws
			}
		}
		if math.Abs(drawn-head/total) > 0.005 {
			t.Errorf("exponent %g: the first 5,000 got %g, not %g", exponent, drawn, head/total)
		}
	}
}
