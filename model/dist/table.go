package dist

import (
	"cmp"
	"slices"
	"sort"
)

// A Table is a distribution's atoms in order, for looking values up.
type Table struct {
	atoms []Atom
	upTo  []float64 // the probability of each atom or an earlier one
}

// Tabulate returns a distribution's Table.
func Tabulate(d Dist) *Table {
	t := &Table{atoms: d.Atoms()}
	slices.SortFunc(t.atoms, func(a, b Atom) int { return cmp.Compare(a.Value, b.Value) })
	sum := 0.0
	for _, a := range t.atoms {
		sum += a.Weight
		t.upTo = append(t.upTo, sum)
	}
	return t
}

// Above returns the probability of a value above x.
func (t *Table) Above(x float64) float64 {
	if n := sort.Search(len(t.atoms), func(i int) bool { return t.atoms[i].Value > x }); n > 0 {
		return max(0, 1-t.upTo[n-1])
	}
	return 1
}

// Quantile returns the value that a share of all are at or below.
func (t *Table) Quantile(share float64) float64 {
	return t.atoms[sort.SearchFloat64s(t.upTo[:len(t.upTo)-1], share)].Value
}

// Evenly gives each whole number a value, so that any stretch of numbers has values spread as the
// distribution is: more evenly than draws, and the same every time.
func (t *Table) Evenly(n uint64) float64 {
	const goldenTurn = 0x9e3779b97f4a7c15 // of 2^64
	return t.Quantile(float64(n*goldenTurn) / (1 << 64))
}
