package model

import (
	"math/bits"
	"strings"
)

// A Pattern makes names from numbers. Only their length matters to a simulation.
type Pattern struct {
	Text     string // with {n} where the number goes; empty if only a length was given
	FixedLen int64
	Numbers  int64 // how many times the number appears
}

func patternOf(text string) Pattern {
	n := int64(strings.Count(text, "{n}"))
	return Pattern{Text: text, FixedLen: int64(len(text)) - 3*n, Numbers: n}
}

// Len returns the length of a name whose number has that many digits.
func (p Pattern) Len(digits int) int64 { return p.FixedLen + p.Numbers*int64(digits) }

// Integer reports whether names are bare numbers.
func (p Pattern) Integer() bool { return p.Text == "{n}" }

// MaxDigits is the length of the longest number.
const MaxDigits = 20

var powersOfTen = func() (p [MaxDigits]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

// Digits returns the length of n, which must be positive, in decimal.
func Digits(n uint64) int {
	digits := bits.Len64(n) * 1233 >> 12 // 1233/4096 is just under log10(2)
	if n >= powersOfTen[digits] {
		digits++
	}
	return digits
}
