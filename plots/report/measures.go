package report

import (
	"strconv"
	"strings"

	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

// Measured writes a result's value of a measure.
func Measured(m sim.Measure, r *sim.Result) string {
	value, open := m.Of(r)
	text := plots.Format(m.Unit, value)
	if m.Unit == sim.Count {
		text = human.Count(value)
	}
	if open {
		return "more than " + text
	}
	return text
}

func measureColumns() []string {
	var names []string
	for _, m := range sim.Measures {
		names = append(names, strings.ReplaceAll(m.Name, "-", "_")+map[sim.Unit]string{sim.Seconds: "_s"}[m.Unit])
	}
	return append(names, "scale")
}

// measureCells leaves a percentile empty if it is not known.
func measureCells(r *sim.Result) []string {
	var cells []string
	for _, m := range sim.Measures {
		if value, open := m.Of(r); open {
			cells = append(cells, "")
		} else {
			cells = append(cells, NumberCell(value))
		}
	}
	return append(cells, strconv.FormatInt(r.Plan.Scale, 10))
}
