package report

import (
	"slices"

	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim/curve"
)

// Curves reports on the share reclaimed against the expired fraction.
func Curves(curves []curve.Curve, spec curve.Spec) *Report {
	r := &Report{Title: plots.CurveSubtitle(curves, spec), Figures: plots.Curves(curves, spec), Background: Background}
	after := human.Seconds(spec.After.Seconds())
	for _, c := range curves {
		first := c.Points[0]
		all := slices.IndexFunc(c.Points, func(p curve.Point) bool { return p.After.Mean.ReclaimedShare >= 0.99 })
		if all > 0 {
			r.say("%s: when %s lapse, %s of them are gone %s later. It takes %s lapsing for nearly all to go.", c.Label,
				human.Percent(first.Fraction), human.Percent(first.After.Mean.ReclaimedShare), after, fraction(c.Points[all].Fraction))
		} else {
			r.say("%s: when %s lapse, %s of them are gone %s later.", c.Label, human.Percent(first.Fraction), human.Percent(first.After.Mean.ReclaimedShare), after)
		}
		t := Table{Title: c.Label + ", " + after + " after the deadline",
			Header: []string{"expired", "reclaimed", "DBSIZE", "used_memory", "dead", "latency p50", "p99"}}
		for _, p := range c.Points {
			state := p.After.Mean
			t.Rows = append(t.Rows, []string{
				fraction(p.Fraction), human.Percent(state.ReclaimedShare), human.Count(state.DBSize), human.Bytes(state.UsedMemory),
				human.Bytes(state.DeadBytes), plots.Wait(p.Latency.P50), plots.Wait(p.Latency.P99),
			})
		}
		r.Tables = append(r.Tables, t)
		r.noteCaveat(c.Scenario)
	}
	return r
}

func fraction(f float64) string { return human.Number(100*f) + "%" }
