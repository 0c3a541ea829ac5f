package dist

import (
	"cmp"
	"slices"
)

// SplitRare separates the parts of a mix that are far larger than the rest, and that together come up
// at most once in so many draws. The share is 0 if there are none.
func SplitRare(d Dist, draws int64) (usual, rare Dist, share float64) {
	const timesLarger = 8
	parts := flatten(d, 1)
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(Mean(b), Mean(a)) })
	cut, taken := 0, 0.0
	for i := 1; i < len(parts); i++ {
		if taken += parts[i-1].Weight; taken*float64(draws) <= 1 && Mean(parts[i-1]) > timesLarger*Mean(parts[i:])/(1-taken) {
			cut, share = i, taken
		}
	}
	if share == 0 {
		return d, nil, 0
	}
	return flatten(parts[cut:], 1/(1-share)), flatten(parts[:cut], 1/share), share
}

func flatten(d Dist, weight float64) (parts Mix) {
	mix, ok := d.(Mix)
	if !ok {
		return Mix{{d, weight}}
	}
	for _, p := range mix {
		parts = append(parts, flatten(p.Dist, weight*p.Weight)...)
	}
	return parts
}

// Variance returns the variance of a distribution of sizes.
func Variance(d Dist) (variance float64) {
	if l, ok := d.(LogNormal); ok { // most of it may lie beyond the last atom
		return l.distuv().Variance()
	}
	mean := Mean(d)
	if mix, ok := d.(Mix); ok {
		for _, p := range mix {
			off := Mean(p) - mean
			variance += p.Weight * (Variance(p.Dist) + off*off)
		}
		return variance
	}
	for _, a := range d.Atoms() {
		variance += a.Weight * (a.Value - mean) * (a.Value - mean)
	}
	return variance
}
