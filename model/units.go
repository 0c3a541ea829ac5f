package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// FormatDuration writes d so that config.ParseDuration reads it back exactly.
func FormatDuration(d time.Duration) string {
	if days := d / Day; days >= 7 { // the library would count weeks
		return strings.TrimSuffix(fmt.Sprintf("%dd %s", days, str2duration.String(d%Day)), " 0s")
	}
	return str2duration.String(d)
}

var countUnits = map[byte]float64{'k': 1e3, 'm': 1e6, 'b': 1e9, 'g': 1e9}

// ParseNumber reads a number that is not negative: 2500, 2_500, 2.5k or 2.5e3.
func ParseNumber(text string) (float64, error) {
	clean, unit := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", ""), 1.0
	if last := len(clean) - 1; last > 0 && countUnits[clean[last]] > 0 {
		clean, unit = strings.TrimSpace(clean[:last]), countUnits[clean[last]]
	}
	n, err := strconv.ParseFloat(clean, 64)
	switch {
	case strings.Contains(clean, ","):
		return 0, fmt.Errorf("%q has a comma; write numbers such as 100000, 100k or 0.5", text)
	case err != nil || !(n >= 0) || math.IsInf(n*unit, 0):
		return 0, fmt.Errorf("%q is not a number from 0 up", text)
	}
	return n * unit, nil
}

// ParseCount reads a whole number that is not negative.
func ParseCount(text string) (int64, error) {
	n, err := ParseNumber(text)
	if err == nil && (math.Abs(n-math.Round(n)) > 1e-6 || n > 1<<53) {
		err = fmt.Errorf("%q is not a whole number below 9e15", text)
	}
	return int64(math.Round(n)), err
}

// ParseShare reads 25% or 0.25.
func ParseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not a share; write one such as 25%% or 0.25", text)
	}
	if percent {
		n /= 100
	}
	return n, nil
}
