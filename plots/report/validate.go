package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/recording"
)

// A Validation is a simulation held against real runs.
type Validation struct {
	Result     *sim.Result
	Recordings []*recording.Recording
	Comparison recording.Comparison
	// Costs is what was measured on the real server, as the lines of a scenario; nil if nothing was.
	Costs []string
}

// Report puts it into words.
func (v Validation) Report() *Report {
	s := v.Result.Scenario
	r := &Report{
		Title: plots.Subtitle(v.Result), Figures: plots.Validation(v.Result, v.Recordings, v.Comparison),
		Background: Background, Scenario: s.Source.YAML(),
	}
	var names, failed []string
	for _, real := range v.Recordings {
		names = append(names, real.Name)
	}
	t := Table{Header: []string{"column", "real", "simulated", "error", "allowed", "verdict"}, Words: 1}
	for _, e := range v.Comparison {
		format, allowed := human.Count, human.Percent(e.Tolerance)
		if e.Amount > 0 {
			format, allowed = human.Bytes, allowed+" or "+human.Bytes(e.Amount)
		}
		t.Rows = append(t.Rows, []string{e.Column, format(e.Real), format(e.Simulated), fmt.Sprintf("%.1f%%", 100*e.Error), allowed, e.Verdict.String()})
		if e.Verdict == v.Comparison.Verdict() {
			failed = append(failed, e.Column)
		}
	}
	switch profile, real, columns := s.Profile.Name, human.List(names), human.List(failed); v.Comparison.Verdict() {
	case recording.Mismatch:
		r.say("The %s profile does not match %s on %s.", profile, real, columns)
	case recording.CostsDecide:
		r.say(`Inconclusive: whether the %s profile matches %s on %s depends on CPU costs that are not known well enough. "validate --binary" measures them, best on a quiet machine.`, profile, real, columns)
	case recording.TooNoisy:
		r.say("Inconclusive: the %s profile is off from %s on %s, but runs differ among themselves by as much. Record more runs, and give them all to --recording.", profile, real, columns)
	default:
		r.say("The %s profile matches %s.", profile, real)
	}
	r.answer()
	if len(v.Comparison) > 0 {
		strain := func(i int) float64 { return v.Comparison[i].Error / v.Comparison[i].Tolerance }
		worst := slices.IndexFunc(t.Rows, func(row []string) bool { return row[0] == failed[0] })
		for i, e := range v.Comparison {
			if e.Verdict == v.Comparison.Verdict() && strain(i) > strain(worst) {
				worst = i
			}
		}
		row := t.Rows[worst]
		r.say("The hardest column is %s. At its worst it is %s on the real server and %s simulated, an error of %s where %s is allowed.", row[0], row[1], row[2], row[3], row[4])
		r.Figures[0], r.Figures[worst] = r.Figures[worst], r.Figures[0]
	}
	if factor, known := recording.CycleTimeFactor(v.Result, v.Recordings); known && !v.Comparison.Matches() && (factor > 2 || factor < 0.5) {
		r.say("The real expiry cycle took %s times the CPU time that was simulated, so that machine's speed is not the one assumed.", human.Number(factor))
	}
	if v.Comparison.Matches() {
		r.advise("Nothing needs changing: forecasts of this scenario hold on that server.")
	} else {
		r.advise("Until they match, do not rely on forecasts of " + human.List(failed) + " for that server.")
	}
	if v.Costs != nil {
		r.advise("This machine's CPU costs, to paste into a scenario:", v.Costs...)
	}
	r.Tables = []Table{t}
	if real, measured := v.Recordings[0].Latency(); measured {
		r.Tables = append(r.Tables, Table{Title: "Client latency, which is not judged. The real waits include the round trip", Rows: [][]string{
			{"real", clientWaits(real)}, {"simulated", clientWaits(v.Result.Summary.Mean.ProbeLatency)},
		}})
	}
	r.Assumptions = []string{
		`Each row is the worst of four windows. The error is a share of the largest real window mean; "chance" means that simulated runs differ among themselves by as much.`,
	}
	if v.Result.Limit == nil {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf("The usual estimate (write rate x TTL x size) is off by %s in used_memory.",
			human.Percent(recording.UsualError(v.Result, v.Recordings))))
	}
	return r
}

// CSV writes one row for each column compared.
func (v Validation) CSV(w io.Writer) error {
	rows := [][]string{{"column", "real", "simulated", "error", "tolerance", "verdict"}}
	for _, e := range v.Comparison {
		verdict, _ := e.Verdict.MarshalText()
		rows = append(rows, []string{e.Column, NumberCell(e.Real), NumberCell(e.Simulated), NumberCell(e.Error), NumberCell(e.Tolerance), string(verdict)})
	}
	return CSV(rows)(w)
}

// JSON returns a function that writes the verdict and the errors.
func (v Validation) JSON(stamp Stamp) func(io.Writer) error {
	var latency map[string]sim.ClientLatency
	if real, measured := v.Recordings[0].Latency(); measured {
		latency = map[string]sim.ClientLatency{"real": real, "simulated": v.Result.Summary.Mean.ProbeLatency}
	}
	return JSON(struct {
		Stamp
		Server   string                       `json:"server"`
		Runs     int                          `json:"runs"`
		Match    bool                         `json:"match"`
		Verdict  recording.Verdict            `json:"verdict"`
		Columns  recording.Comparison         `json:"columns"`
		Latency  map[string]sim.ClientLatency `json:"client_latency_ms,omitempty"`
		Scenario *model.Document              `json:"scenario"`
	}{stamp, v.Result.Scenario.Profile.Name, v.Result.Runs, v.Comparison.Matches(), v.Comparison.Verdict(), v.Comparison, latency, v.Result.Scenario.Source})
}
