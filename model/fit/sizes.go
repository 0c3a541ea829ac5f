package fit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/census"
	"github.com/ttlsim/ttlsim/model/survey/histogram"
	"github.com/ttlsim/ttlsim/model/theory"
)

// spread returns a few even stretches that follow the values, and have the same mean.
func spread(values histogram.Bins, most int) dist.Mix {
	all := values.Total()
	var stretches histogram.Bins
	for _, p := range values.Pieces(float64(all.Low), 2*most-1) {
		b, n := p.Total(), len(stretches)-1
		switch {
		case b.Count == 0:
		case n >= 0 && 50*min(b.Count, stretches[n].Count) < all.Count && (4*b.Low <= 5*stretches[n].High || 25*(b.Low-stretches[n].High) <= all.High):
			stretches[n].Merge(b) // a sliver beside its neighbour is not worth a line
		default:
			stretches = append(stretches, b)
		}
	}
	var mix dist.Mix
	for _, b := range stretches {
		half := min(b.Mean()-float64(b.Low), float64(b.High)-b.Mean())
		mix = append(mix, dist.Part{Dist: dist.Uniform{Low: b.Mean() - half, High: b.Mean() + half}, Weight: b.Count / all.Count})
	}
	if len(mix) > most+2 {
		return spread(values, most-1)
	}
	return mix
}

// describe returns whole numbers as they are if they take few values, and otherwise a spread.
func describe(values histogram.Bins, most int) (mix dist.Mix) {
	total := values.Total().Count
	if len(values) > 2*most || slices.ContainsFunc(values, func(b histogram.Bin) bool { return b.Low != b.High }) {
		return spread(values, most)
	}
	for _, b := range values {
		mix = append(mix, dist.Part{Dist: dist.Fixed(b.Low), Weight: b.Count / total})
	}
	return mix
}

// stretched multiplies whole numbers, up to a limit. One that falls between two becomes a mix of both.
// Blurring spreads each over a few size classes, so that memory follows the factor smoothly.
func stretched(mix dist.Mix, by, blur, most float64) (out dist.Mix) {
	add := func(d dist.Dist, weight float64) {
		if n := len(out) - 1; n >= 0 && out[n].Dist == d {
			out[n].Weight += weight
		} else {
			out = append(out, dist.Part{Dist: d, Weight: weight})
		}
	}
	for _, p := range mix {
		_, _, high := dist.Finite(p.Dist)
		middle := dist.Mean(p.Dist)
		half := max(high-middle, blur*middle)
		if low, high := min(by*(middle-half), most), min(by*(middle+half), most); high-low >= 1 {
			add(dist.Uniform{Low: low, High: high}, p.Weight)
		} else if whole, part := math.Modf(low); part < 0.01 {
			add(dist.Fixed(whole), p.Weight)
		} else {
			add(dist.Fixed(whole), p.Weight*(1-part))
			add(dist.Fixed(whole+1), p.Weight*part)
		}
	}
	return out
}

func (s *slice) nameLen() int64 { return min(max(1, (s.NameBytes+s.Keys/2)/s.Keys), 1<<20) }

// typicalInteger returns one, if nearly all of some texts are integers.
func typicalInteger(t census.Texts) (int64, bool) {
	integers := t.Integers.Sorted()
	return int64(min(integers.Quantile(0.6), 1<<53)), integers.Total().Count > 0.98*t.Lengths.Sorted().Total().Count
}

// stringValue returns the sizes with which a slice's string keys take as much memory as they should.
func (f *fitter) stringValue(c *cohort, s *slice) string {
	bytesOf := func(value profile.Text) float64 { return float64(f.sizer.StringKey(s.nameLen(), value, c.TTL).Used) }
	if n, ok := typicalInteger(s.Values); ok {
		s.bytes = bytesOf(profile.Text{Integer: true, Number: n})
		return fmt.Sprintf("{integer: %d}", n)
	}
	near := func(d dist.Dist) bool {
		s.bytes = 0
		for _, a := range d.Atoms() {
			s.bytes += a.Weight * bytesOf(profile.Text{Len: int64(a.Value + 0.5)})
		}
		return math.Abs(s.bytes/s.wanted-1) < 0.005
	}
	sizes := s.Values.Lengths.Sorted()
	median, tail, mix := sizes.Quantile(0.5), sizes.Quantile(0.99), describe(sizes, 4)
	if logNormal := (dist.LogNormal{Median: round3(median), P99: round3(tail)}); tail > 2*median && median > 0 && sizes.Fits(logNormal.CDF) && near(logNormal) {
		return distText(logNormal, sizeText)
	}
	if !near(mix) {
		exact := mix
		mix = stretched(exact, theory.Solve(0, 4, func(by float64) bool {
			near(stretched(exact, by, 0.2, model.MaxValueBytes))
			return s.bytes >= s.wanted
		}), 0.2, model.MaxValueBytes)
	}
	return distText(mix, sizeText)
}

// memberFields describes a slice's members. Its stretch goes to their values or, if those are not
// text, to their names or their number.
func memberFields(c *cohort, s *slice) (fields []string) {
	stretch, longest := s.stretch, float64(model.MaxValueBytes)
	if c.kind().Keyed() && s.form != census.Long && !c.TimedMembers {
		longest = float64(profile.DefaultLimits.HashListpack.ValueBytes)
	}
	sizes := func(field string, texts census.Texts) {
		switch n, integer := typicalInteger(texts); {
		case integer:
			fields = append(fields, fmt.Sprintf("%s: {integer: %d}", field, n))
		case len(texts.Lengths) > 0:
			text := distText(stretched(describe(texts.Lengths.Sorted(), 5), stretch, 0, longest), sizeText)
			if field == "member" && text[0] != '{' { // a bare size would be read as a pattern
				text = number(min(max(1, stretch*texts.Lengths.Sorted().Total().Mean()), 1<<20))
			}
			fields, stretch = append(fields, field+": "+text), 1
		case field == "value" && !c.kind().Keyed(): // only empty streams
			fields = append(fields, "value: 0")
		}
	}
	sizes("value", s.Values)
	sizes("member", s.Names)
	if c.kind() == profile.SortedSet {
		fields = append(fields, "score: "+strconv.FormatFloat(s.Score, 'g', -1, 64))
	}
	lengths := distText(stretched(describe(s.Lengths.Sorted(), 8), stretch, 0, 1e9), func(n float64) string { return number(math.Round(max(n, 1))) })
	return append([]string{"type: " + c.kind().String(), "members: " + lengths}, fields...)
}

// fitSizes builds a sample of each slice of collections, and stretches its sizes until it takes as
// much memory as it should.
func (f *fitter) fitSizes() error {
	const sampleKeys, sampleMembers, tries, near = 2000, 150_000, 5, 0.004
	for _, c := range f.cohorts {
		for _, s := range c.slices {
			keys := min(s.Keys, sampleKeys, sampleMembers*s.Keys/max(s.Members, 1))
			if c.kind() == profile.String || keys == 0 || s.ShareOf(f.Holding) < minorShare {
				continue
			}
			best, bestBytes, power := 1.0, math.Inf(1), 1.0
			for range tries {
				trial, err := f.try(f.head(time.Millisecond) + "workloads:\n" + f.workload(c, s, keys))
				if err != nil || trial == nil {
					return err
				}
				bytes := trial.BytesEach[0]
				if math.Abs(bytes-s.wanted) < math.Abs(bestBytes-s.wanted) {
					if !math.IsInf(bestBytes, 1) { // memory goes as this power of the stretch
						power = min(max(math.Log(bytes/bestBytes)/math.Log(s.stretch/best), 0.15), 1)
					}
					best, bestBytes = s.stretch, bytes
				} else {
					power *= 2
				}
				if math.Abs(bestBytes/s.wanted-1) < near {
					break
				}
				s.stretch = min(max(best*math.Pow(s.wanted/bestBytes, 1/power), 0.05), 4)
			}
			s.stretch, s.bytes = best, bestBytes
		}
	}
	return nil
}

func (f *fitter) try(text string) (*Trial, error) {
	s, err := f.read(text)
	if err != nil {
		return nil, err
	}
	return f.simulator.Try(s)
}
