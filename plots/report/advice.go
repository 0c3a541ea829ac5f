package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/whatif"
)

// Advice reports on the remedies tried. Rerun writes the command that simulates some changes.
func Advice(a *whatif.Advice, rerun func(set []string) string) *Report {
	base := a.Baseline
	r := &Report{Title: plots.Subtitle(base), Figures: plots.Advice(a), Background: Background, Scenario: base.Scenario.Source.YAML()}
	listing := func(title string, remedy whatif.Remedy) {
		r.Listings = append(r.Listings, Listing{title, append(slices.Clone(remedy.Do), "# to simulate it: "+rerun(remedy.Set))})
	}
	if a.Plan != nil {
		r.sayPlan(a.Plan, listing)
	}
	if len(a.Options) == 0 || a.Options[0].Effect != whatif.Helps {
		r.say("Nothing is worth changing: none of the %d remedies tried saves more than it costs.", len(a.Options))
	} else {
		best := a.Options[0]
		r.say("The best remedy is %s: %s.", best.Name, gains(base, best))
	}
	now := runReport{base, &Report{}}
	now.sayLimit()
	now.sayCause()
	r.say("As it is, memory peaks at %s. %s", human.Bytes(base.Summary.Mean.Peak.UsedMemory), strings.Join(now.Verdict, " "))

	t := Table{Header: []string{"remedy", "peak memory", "saved", "lost", "CPU", "stall", "misses", "verdict"}, Words: 1}
	results := []*sim.Result{base}
	for i, o := range append([]whatif.Option{{Name: "as it is", Result: base}}, a.Options...) {
		s, saved, verdict := &o.Summary.Mean, "-", ""
		if o.Changes.PeakBytes != 0 {
			saved = human.Bytes(-o.Changes.PeakBytes)
		}
		if i > 0 {
			verdict = o.Effect.String()
		}
		t.Rows = append(t.Rows, []string{
			o.Name, human.Bytes(s.Peak.UsedMemory), saved, human.Count(s.LiveKeysEvicted + s.End.RejectedWrites), human.Percent(s.CPUShare + s.ScanCPUShare),
			human.Seconds(s.LongestStallMillis / 1000), human.Percent(s.End.Misses / max(1, s.End.Hits+s.End.Misses)), verdict,
		})
		if results = append(results, o.Result); i > 0 && i <= 3 && o.Effect == whatif.Helps {
			listing(fmt.Sprintf("%d. For %s:", i, o.Name), o.Remedy)
		}
	}
	r.Tables = []Table{t.without("lost", "0").without("misses", "0%")}
	r.Assumptions = []string{`A "-" is a difference that noise could explain, or under 1%. "Lost" is live keys evicted and writes refused. Remedies that change what users see, such as a shorter TTL, rank lower for the same saving.`}
	r.noteAbout(results)
	return r
}

func gains(base *sim.Result, o whatif.Option) string {
	before, after := &base.Summary.Mean, &o.Summary.Mean
	var parts []string
	moves := func(change float64, what string, format func(float64) string, of func(*sim.Summary) float64) {
		if change != 0 {
			parts = append(parts, fmt.Sprintf("%s from %s to %s", what, format(of(before)), format(of(after))))
		}
	}
	moves(o.Changes.PeakBytes, "peak memory", human.Bytes, func(s *sim.Summary) float64 { return s.Peak.UsedMemory })
	moves(o.Changes.Lost, "lost keys and writes", human.Count, func(s *sim.Summary) float64 { return s.LiveKeysEvicted + s.End.RejectedWrites })
	moves(min(o.Changes.StallSeconds, 0), "the longest stall", human.Seconds, func(s *sim.Summary) float64 { return s.LongestStallMillis / 1000 })
	moves(1, "expiry's CPU", human.Percent, func(s *sim.Summary) float64 { return s.CPUShare + s.ScanCPUShare })
	return "it takes " + human.List(parts)
}

func (r *Report) sayPlan(p *whatif.Plan, listing func(string, whatif.Remedy)) {
	var targets, reached []string
	for _, b := range p.Targets {
		targets, reached = append(targets, b.Text), append(reached, b.Name+" is "+Measured(b.Measure, p.Result))
	}
	goal, limit := human.List(targets), "maxmemory "+config.FormatBytes(p.MaxMemoryBytes)
	remedy := p.Remedy
	switch {
	case !p.Met:
		r.say("None of the %d settings tried meets %s; as it is, %s. It would take a change to the data or its TTLs.", p.Tried, goal, human.List(reached))
		return
	case p.RaisesLimit:
		r.say("No setting meets %s within the present maxmemory. It takes %s.", goal, strings.TrimSuffix(limit+" with "+p.Name, " with "))
		remedy.Set = append(slices.Clone(remedy.Set), "maxmemory="+config.FormatBytes(p.MaxMemoryBytes))
	case p.Name == "":
		r.say("%s already holds: %s. With 5%% to spare, it needs %s.", goal, human.List(reached), limit)
		return
	default:
		r.say("The cheapest way to meet %s is %s: then %s. With 5%% to spare, it needs %s.", goal, p.Name, human.List(reached), limit)
	}
	remedy.Do = append(slices.Clone(remedy.Do), limit)
	listing("To meet "+goal+":", remedy)
}

// AdviceCSV writes one row for the baseline, then one for each remedy, best first.
func AdviceCSV(a *whatif.Advice) func(io.Writer) error {
	rows := [][]string{
		append([]string{"remedy", "verdict", "set", "peak_memory_saved"}, measureColumns()...),
		append([]string{"as it is", "", "", "0"}, measureCells(a.Baseline)...),
	}
	for _, o := range a.Options {
		rows = append(rows, append([]string{TextCell(o.Name), o.Effect.String(), TextCell(strings.Join(o.Set, " ")), NumberCell(0 - o.Changes.PeakBytes)}, measureCells(o.Result)...))
	}
	return CSV(rows)
}

// AdviceJSON writes the baseline and each remedy, with their summaries as run would.
func AdviceJSON(a *whatif.Advice, stamp Stamp) func(io.Writer) error {
	type remedy struct {
		Name    string         `json:"name"`
		Verdict string         `json:"verdict"`
		Set     []string       `json:"set"`
		Do      []string       `json:"do"`
		Changes whatif.Changes `json:"changes"`
		Result  RunJSON        `json:"result"`
	}
	type plan struct {
		Met       bool   `json:"met"`
		MaxMemory int64  `json:"maxmemory_needed"`
		Remedy    remedy `json:"remedy"`
	}
	describe := func(o whatif.Option) remedy {
		return remedy{o.Name, o.Effect.String(), o.Set, o.Do, o.Changes, NewRunJSON(o.Result, stamp.Version)}
	}
	out := struct {
		Stamp
		Target   *plan    `json:"target,omitempty"`
		Remedies []remedy `json:"remedies"`
		Baseline RunJSON  `json:"baseline"`
	}{Stamp: stamp, Baseline: NewRunJSON(a.Baseline, stamp.Version)}
	for _, o := range a.Options {
		out.Remedies = append(out.Remedies, describe(o))
	}
	if a.Plan != nil {
		out.Target = &plan{a.Plan.Met, a.Plan.MaxMemoryBytes, describe(a.Plan.Option)}
	}
	return JSON(out)
}
