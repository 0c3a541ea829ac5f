package theory

import "math"

// Solve returns the least x between low and high at which enough holds, or high if there is none.
func Solve(low, high float64, enough func(x float64) bool) float64 {
	for range 40 {
		if x := (low + high) / 2; enough(x) {
			high = x
		} else {
			low = x
		}
	}
	return high
}

// SolveLog is Solve for a positive x that may lie anywhere over many powers of ten.
func SolveLog(low, high float64, enough func(x float64) bool) float64 {
	return math.Exp(Solve(math.Log(low), math.Log(high), func(x float64) bool { return enough(math.Exp(x)) }))
}
