package sim

import (
	"reflect"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Range is the mean over the runs, and the 5th and 95th percentiles, of every number in a T.
type Range[T any] struct{ Mean, P05, P95 T }

// numbers returns every float64 within *v, in order.
func numbers[T any](v *T) []*float64 { return appendNumbers(nil, reflect.ValueOf(v).Elem(), false) }

// appendNumbers can give v slices of its own on the way, to make it a deep copy.
func appendNumbers(all []*float64, v reflect.Value, detach bool) []*float64 {
	switch v.Kind() {
	case reflect.Float64:
		all = append(all, v.Addr().Interface().(*float64))
	case reflect.Struct:
		for _, field := range v.Fields() {
			all = appendNumbers(all, field, detach)
		}
	case reflect.Slice:
		if detach {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			all = appendNumbers(all, v.Index(i), detach)
		}
	}
	return all
}

// RangeOf combines the runs' values, number by number.
func RangeOf[T any](runs []T) Range[T] {
	r := Range[T]{runs[0], runs[0], runs[0]}
	if len(runs) == 1 {
		return r
	}
	detached := func(v *T) []*float64 { return appendNumbers(nil, reflect.ValueOf(v).Elem(), true) }
	mean, low, high := detached(&r.Mean), detached(&r.P05), detached(&r.P95)
	each := make([][]*float64, len(runs))
	for i := range runs {
		each[i] = numbers(&runs[i])
	}
	values := make([]float64, len(runs))
	for n := range mean {
		for i := range runs {
			values[i] = *each[i][n]
		}
		slices.Sort(values)
		*low[n], *high[n] = stat.Quantile(0.05, stat.Empirical, values, nil), stat.Quantile(0.95, stat.Empirical, values, nil)
		if *mean[n] = values[0]; values[0] != values[len(values)-1] {
			*mean[n] = stat.Mean(values, nil)
		}
	}
	return r
}
