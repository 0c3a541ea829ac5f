// Package human writes quantities as people read them, to about three digits.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Number writes n to three digits, or whole if it has more.
func Number(n float64) string {
	if math.Abs(n) >= 100 {
		return humanize.Commaf(math.Round(n))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded+0, 'f', -1, 64)
}

// Count writes a number of things, which may be a mean.
func Count(n float64) string {
	if math.Abs(n) < 100 {
		n = math.Round(10*n) / 10
	}
	return Number(n)
}

// Short writes a count in few characters: 12k, 3.5M.
func Short(n float64) string {
	for _, unit := range []struct {
		size   float64
		suffix string
	}{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}} {
		if math.Abs(n) >= unit.size {
			return Number(n/unit.size) + unit.suffix
		}
	}
	return Number(n)
}

// Bytes writes a size in binary units, as INFO's _human fields do.
func Bytes(n float64) string {
	unit := 0
	for ; math.Abs(n) >= 1024 && unit < 5; unit++ {
		n /= 1024
	}
	if unit == 0 {
		n = math.Round(n)
	}
	return Number(n) + " " + [...]string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}[unit]
}

// Seconds writes a length of time.
func Seconds(s float64) string {
	switch size := math.Abs(s); {
	case size == 0:
		return "0 s"
	case size < 1:
		return Number(1000*s) + " ms"
	case size < 120:
		return Number(s) + " s"
	case size < 120*60:
		return Number(s/60) + " min"
	case size < 48*3600:
		return Number(s/3600) + " h"
	}
	return Number(s/86400) + " d"
}

// Percent writes a share, without rounding some to none or most to all.
func Percent(share float64) string {
	p := 100 * share
	switch size := math.Abs(p); {
	case size > 0 && size < 0.001:
		return "<0.001%"
	case p > 99.9 && p < 100-1e-9:
		return ">99.9%"
	case size >= 10 && size < 99 || size >= 100:
		return Number(math.Round(p)) + "%"
	case size >= 99:
		return fmt.Sprintf("%.1f%%", p)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(p, 'g', 2, 64), 64)
	return Number(rounded) + "%"
}

// List joins items as "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Plural writes a count and its noun.
func Plural(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}
