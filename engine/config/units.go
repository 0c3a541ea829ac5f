package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

var byteUnits = map[string]float64{
	"": 1, "b": 1,
	"k": 1e3, "kb": 1 << 10, "kib": 1 << 10,
	"m": 1e6, "mb": 1 << 20, "mib": 1 << 20,
	"g": 1e9, "gb": 1 << 30, "gib": 1 << 30,
	"t": 1e12, "tb": 1 << 40, "tib": 1 << 40,
}

// ParseBytes reads a size in redis.conf units, where 1k is 1000 and 1kb is 1024.
func ParseBytes(text string) (int64, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(clean, "bkmgti")
	unit, known := byteUnits[clean[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !known || err != nil || !(n >= 0 && n*unit < 1<<60) || unit == 1 && n != math.Trunc(n) {
		return 0, fmt.Errorf("%q is not a size; write bytes, or a number with a unit such as 512, 4kb or 1.5gb", text)
	}
	return int64(math.Round(n * unit)), nil
}

// FormatBytes writes a size so that ParseBytes reads it back exactly.
func FormatBytes(n int64) string {
	for _, unit := range []string{"tb", "gb", "mb", "kb"} {
		if size := int64(byteUnits[unit]); n > 0 && n%size == 0 {
			return strconv.FormatInt(n/size, 10) + unit
		}
	}
	return strconv.FormatInt(n, 10)
}

// ParseYesNo reads a switch in redis.conf's words or in YAML's.
func ParseYesNo(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "yes", "true", "on":
		return true, nil
	case "no", "false", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither yes nor no", text)
}

var unitWords = strings.NewReplacer(
	" ", "", "seconds", "s", "second", "s", "secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"hours", "h", "hour", "h", "days", "d", "day", "d", "weeks", "w", "week", "w")

// ParseDuration reads a length of time such as 90s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	clean := unitWords.Replace(strings.ToLower(strings.TrimSpace(text)))
	d, err := str2duration.ParseDuration(clean)
	if err == nil && d >= 0 {
		return d, nil
	}
	if n, err := strconv.ParseFloat(clean, 64); err == nil && n > 0 {
		return 0, fmt.Errorf("%q has no unit; write %ss for seconds, or use ms, m, h or d", text, clean)
	}
	return 0, fmt.Errorf("%q is not a length of time; write one such as 500ms, 90s, 1h30m or 7d", text)
}
