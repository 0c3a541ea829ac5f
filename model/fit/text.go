package fit

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

func comment(text string) string {
	lines := []string{"# -"}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+len(word) > 98 {
			lines = append(lines, "#  ")
		}
		lines[len(lines)-1] += " " + strings.Trim(strconv.QuoteToGraphic(strings.ReplaceAll(word, `"`, "'")), `"`)
	}
	return strings.Join(lines, "\n") + "\n"
}

// distText writes a distribution as a scenario has it.
func distText(d dist.Dist, unit func(float64) string) string {
	switch d := d.(type) {
	case dist.Uniform:
		if unit(d.Low) != unit(d.High) {
			return fmt.Sprintf("{uniform: [%s, %s]}", unit(d.Low), unit(d.High))
		}
	case dist.Exponential:
		return fmt.Sprintf("{exponential: %s}", unit(d.Mean))
	case dist.LogNormal:
		return fmt.Sprintf("{lognormal: {median: %s, p99: %s}}", unit(d.Median), unit(d.P99))
	case dist.Mix:
		if len(d) == 1 {
			return distText(d[0].Dist, unit)
		}
		var short, long []string
		for _, p := range d {
			of, weight := distText(p.Dist, unit), number(100*p.Weight)+"%"
			if long = append(long, "{weight: "+weight+", of: "+of+"}"); of[0] != '{' && !strings.Contains(" "+strings.Join(short, " "), " "+of+":") {
				short = append(short, of+": "+weight)
			}
		}
		if len(short) == len(long) {
			return "{mix: {" + strings.Join(short, ", ") + "}}"
		}
		return "{mix: [\n        " + strings.Join(long, ",\n        ") + "]}"
	}
	return unit(dist.Mean(d))
}

func number(n float64) string {
	if n >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strconv.FormatFloat(round3(n), 'f', -1, 64)
}

func sizeText(bytes float64) string {
	return config.FormatBytes(int64(min(bytes+0.5, model.MaxValueBytes)))
}

func timeText(millis float64) string {
	d := time.Duration(min(max(millis, 1), float64(model.MaxTTL.Milliseconds()))) * time.Millisecond
	switch {
	case math.IsInf(millis, 1):
		return "none"
	case d > 2*model.Day:
		d = d.Round(time.Minute)
	case d >= time.Minute:
		d = d.Round(time.Second)
	default:
		return number(d.Seconds()) + "s"
	}
	return model.FormatDuration(d)
}

// round3 rounds to three digits.
func round3(n float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return rounded
}

func bytesText(n float64) string { return humanize.IBytes(uint64(min(max(n, 0), 1<<62))) }

// runTimeText writes a time that must lie within a run's limits.
func runTimeText(millis float64) string {
	return timeText(min(millis, float64(model.MaxDuration.Milliseconds())/2))
}
