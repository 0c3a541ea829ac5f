package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

// Run returns the figures of a result: five that every run has, and those that its scenario calls for.
func Run(r *sim.Result) []Figure { return runPlots{r}.figures(r) }

// figures draws those that are called for by this result or by another.
func (p runPlots) figures(other *sim.Result) []Figure {
	figures := []Figure{p.memory(), p.dbsize(), p.expiredFraction(), p.latency(), p.clientLatency()}
	if len(p.Scenario.Workloads) > 1 || len(other.Scenario.Workloads) > 1 {
		figures = append(figures, p.deadByWorkload())
	}
	if p.Scenario.HasMembers() || other.Scenario.HasMembers() {
		figures = append(figures, p.members())
		if f, worthwhile := p.bytesBySize(); worthwhile {
			figures = append(figures, f)
		}
	}
	if p.Limit != nil || other.Limit != nil {
		figures = append(figures, p.atTheLimit())
	}
	return figures
}

type runPlots struct{ *sim.Result }

// Subtitle says what a result is of.
func Subtitle(r *sim.Result) string {
	text := fmt.Sprintf("%s on %s, seed %d", r.Scenario.Source.Title(), r.Scenario.Profile.Name, r.Seed)
	if r.Plan.Scale > 1 {
		text += ", scale 1/" + human.Count(float64(r.Plan.Scale))
	}
	if r.Runs > 1 {
		text += fmt.Sprintf("; mean of %s runs with the 5-95%% range", human.Count(float64(r.Runs)))
	}
	return text
}

func column(samples []sim.Sample, value func(*sim.Sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i := range samples {
		values[i] = value(&samples[i])
	}
	return values
}

// Line returns one number of a result over time, with its band.
func Line(r *sim.Result, name string, colour color.NRGBA, style Style, value func(*sim.Sample) float64) Series {
	s := Series{
		Name: name, Colour: colour, Style: style, Y: column(r.Samples.Mean, value),
		X: column(r.Samples.Mean, func(s *sim.Sample) float64 { return s.TimeS }),
	}
	if r.Runs > 1 {
		s.Low, s.High = column(r.Samples.P05, value), column(r.Samples.P95, value)
	}
	return s
}

// TimeAxis is the axis of a run's virtual time.
var TimeAxis = Axis{Label: "Time", Unit: sim.Seconds}

func (p runPlots) overTime(name, title string, y Axis, series ...Series) Figure {
	chart := Chart{X: TimeAxis, Y: y, Series: series}
	for _, event := range p.Scenario.Timeline {
		chart.Marks = append(chart.Marks, Mark{At: event.At.Seconds(), Label: event.Label})
	}
	return Figure{Name: name, Title: title, Subtitle: Subtitle(p.Result), Charts: []Chart{chart}}
}

func (p runPlots) dbsize() Figure {
	f := p.overTime("dbsize", "DBSIZE counts dead keys too", Axis{Label: "Keys", Zoom: true},
		Line(p.Result, "DBSIZE", Vermilion, Solid, func(s *sim.Sample) float64 { return s.DBSize }),
		Line(p.Result, "Live keys", Blue, Dashed, func(s *sim.Sample) float64 { return s.LiveKeys }))
	if p.Scenario.Replica != nil {
		f.Charts[0].Series = append(f.Charts[0].Series,
			Line(p.Result, "Replica's DBSIZE", Ink, Dotted, func(s *sim.Sample) float64 { return s.ReplicaDBSize }))
	}
	return f
}

// stack makes each of some areas or bars stand on top of the last.
func stack(lines ...Series) []Series {
	floor := make([]float64, len(lines[0].X))
	for i := range lines {
		s := &lines[i]
		for n := range s.Y {
			s.Y[n] += floor[n]
		}
		if s.Low, s.High, floor = floor, nil, s.Y; s.Style != Bars {
			s.Style = Area
		}
	}
	return lines
}

func (p runPlots) memory() Figure {
	series := append(stack(
		Line(p.Result, "Overhead", Grey, Area, func(s *sim.Sample) float64 { return s.OverheadBytes }),
		Line(p.Result, "Live", Blue, Area, func(s *sim.Sample) float64 { return s.LiveBytes }),
		Line(p.Result, "Dead", Orange, Area, func(s *sim.Sample) float64 { return s.DeadBytes })),
		Line(p.Result, "used_memory", Ink, Solid, func(s *sim.Sample) float64 { return s.UsedMemory }))
	if p.Scenario.Profile.KnowsRSS() {
		series = append(series, Line(p.Result, "RSS", Purple, Solid, func(s *sim.Sample) float64 { return s.RSS }))
	}
	if p.Summary.Mean.Forks.MostCopied > 0 {
		series = append(series, Line(p.Result, "RSS with a fork's copies", Purple, Dotted, func(s *sim.Sample) float64 { return s.RSS + s.CopiedByNow }))
	}
	if p.Scenario.Replica != nil {
		series = append(series, Line(p.Result, "Replica", Ink, Dotted, func(s *sim.Sample) float64 { return s.ReplicaUsedMemory }))
	}
	limit := Series{Name: "maxmemory", Colour: Vermilion, Style: Dashed}
	for _, phase := range p.Scenario.Phases() {
		// A limit far above the data would squash it.
		if bytes := float64(phase.Config.MaxMemoryBytes); bytes > 0 && bytes < 4*p.Summary.Mean.Peak.UsedMemory {
			limit.X, limit.Y = append(limit.X, phase.From.Seconds(), phase.To.Seconds()), append(limit.Y, bytes, bytes)
		}
	}
	if limit.X != nil {
		series = append(series, limit)
	}
	title := fmt.Sprintf("Memory peaks at %s, and at worst %s is dead", human.Bytes(p.Summary.Mean.Peak.UsedMemory), human.Percent(p.MostDead().DeadShare()))
	return p.overTime("memory", title, Axis{Label: "Memory", Unit: sim.Bytes}, series...)
}

func (p runPlots) expiredFraction() Figure {
	return p.overTime("expired-fraction", "The expired fraction, and what the server makes of it",
		Axis{Label: "Dead share of TTL keys", Unit: sim.Share, Max: 1e-4},
		Line(p.Result, "Server's estimate (expired_stale_perc)", Sky, Solid, func(s *sim.Sample) float64 { return s.StalePerc / 100 }),
		Line(p.Result, "Expired fraction", Vermilion, Solid, func(s *sim.Sample) float64 { return s.ExpiredFraction }))
}

const maxCompared = 7

// largest returns the workloads for which size is above 0, largest first, as many as a figure can show.
func (p runPlots) largest(size func(workload int) float64) []int {
	var order []int
	for i := range p.Scenario.Workloads {
		if size(i) > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	return order[:min(len(order), maxCompared)]
}

// colourOf gives a workload the same colour in every chart, if there are enough to go round. Otherwise it
// goes by the workload's rank in the chart.
func (p runPlots) colourOf(workload, rank int) color.NRGBA {
	if len(p.Scenario.Workloads) <= len(palette) {
		return Colour(workload)
	}
	return Colour(rank)
}

func (p runPlots) deadByWorkload() Figure {
	deadOf := func(i int) func(*sim.Sample) float64 {
		return func(s *sim.Sample) float64 { return s.Workloads[i].DeadBytes }
	}
	var series []Series
	for n, i := range p.largest(func(i int) float64 { return slices.Max(column(p.Samples.Mean, deadOf(i))) }) {
		series = append(series, Line(p.Result, p.Scenario.Workloads[i].Name, p.colourOf(i, n), Solid, deadOf(i)))
	}
	f := p.overTime("dead-by-workload", "Whose memory is dead", Axis{Label: "Dead memory", Unit: sim.Bytes}, series...)
	f.Charts[0].X.Max = p.Scenario.Duration.Seconds()
	return f
}

func (p runPlots) members() Figure {
	return p.overTime("members", "Members stored, and those of them that are dead", Axis{Label: "Members"},
		Line(p.Result, "Stored", Blue, Solid, func(s *sim.Sample) float64 { return s.Members }),
		Line(p.Result, "Dead", Vermilion, Dashed, func(s *sim.Sample) float64 { return s.DeadMembers }))
}

// bytesBySize is worthwhile where collections grow severalfold, as the changes of encoding then show.
func (p runPlots) bytesBySize() (Figure, bool) {
	chart := Chart{X: Axis{Label: "Members of each key"}, Y: Axis{Label: "Memory of each key", Unit: sim.Bytes}}
	for n, i := range p.largest(func(i int) float64 { return p.Summary.Mean.Peak.Workloads[i].Members }) {
		s := Series{Name: p.Scenario.Workloads[i].Name, Colour: p.colourOf(i, n)}
		for _, sample := range p.Samples.Mean {
			if w := sample.Workloads[i]; w.Keys > 0 && (s.X == nil || w.Members/w.Keys > s.X[len(s.X)-1]) {
				s.X, s.Y = append(s.X, w.Members/w.Keys), append(s.Y, w.Bytes/w.Keys)
			}
		}
		if len(s.X) > 10 && s.X[len(s.X)-1] > 4*s.X[0] {
			chart.Series = append(chart.Series, s)
		}
	}
	return Figure{Name: "bytes-by-size", Title: "Memory against a collection's size", Subtitle: Subtitle(p.Result), Charts: []Chart{chart}}, chart.Series != nil
}

func (p runPlots) atTheLimit() Figure {
	f := p.overTime("evictions", "What maxmemory cost", Axis{Label: "Since time 0"},
		Line(p.Result, "Keys evicted", Blue, Solid, func(s *sim.Sample) float64 { return s.EvictedKeys }),
		Line(p.Result, "Writes refused", Vermilion, Dashed, func(s *sim.Sample) float64 { return s.RejectedWrites }))
	if p.Limit != nil {
		f.Charts[0].Marks = append(f.Charts[0].Marks, Mark{At: p.Limit.State.Mean.TimeS, Label: "maxmemory reached"})
	}
	return f
}

func (p runPlots) clientLatency() Figure {
	l := p.Summary.Mean.ClientLatency
	title := fmt.Sprintf("Client latency: stalls add %s at p99, and at most %s", human.Seconds(l.P99/1000), human.Seconds(l.Max/1000))
	f := p.overTime("client-latency", title, Axis{Label: "Wait added to a request", Unit: sim.Seconds, Max: 1e-3},
		Line(p.Result, "Longest wait between two samples", Vermilion, Solid, func(s *sim.Sample) float64 { return s.LongestStallMillis / 1000 }))
	if e := p.Summary.Mean.WorstEpisode; e.Seconds > 0 {
		f.Charts[0].Marks = append(f.Charts[0].Marks, Mark{At: e.StartS, Label: "worst episode: " + e.Cause})
	}
	return f
}

// Wait writes a latency percentile.
func Wait(p sim.Percentile) string {
	if p.MoreThan {
		return "more than " + human.Seconds(p.Seconds)
	}
	return human.Seconds(p.Seconds)
}

const stillWaiting = " (still waiting at the end: "

func (p runPlots) latency() Figure {
	chart := Chart{X: Axis{Label: "Time since the deadline", Unit: sim.Seconds}, Y: Axis{Label: "Share reclaimed", Unit: sim.Share, Max: 1}}
	shortest, longest := p.Latency.Max.Seconds, 0.0
	for n, i := range p.largest(func(i int) float64 { return float64(p.WorkloadLatency[i].Lapsed()) }) {
		l := p.WorkloadLatency[i]
		s := Series{Name: p.Scenario.Workloads[i].Name, Colour: p.colourOf(i, n), X: []float64{0}, Y: []float64{0}}
		if l.Waiting > 0 {
			s.Name += stillWaiting + human.Percent(float64(l.Waiting)/float64(l.Lapsed())) + ")"
		}
		for _, point := range l.Curve {
			s.X, s.Y = append(s.X, point.Seconds, point.Seconds), append(s.Y, s.Y[len(s.Y)-1], point.Share)
		}
		shortest, longest = min(shortest, l.P50.Seconds), max(longest, l.Max.Seconds)
		chart.Series = append(chart.Series, s)
	}
	chart.X.Log = longest > 50*shortest && shortest > 0
	title := "Nothing passed its deadline"
	if l := p.Latency; l.Lapsed() > 0 {
		title = fmt.Sprintf("Reclaim latency: median %s, p99 %s", Wait(l.P50), Wait(l.P99))
	}
	return Figure{Name: "latency", Title: title, Subtitle: pooled(p.Result), Charts: []Chart{chart}}
}

func pooled(r *sim.Result) string {
	one := *r
	one.Runs = 1
	if r.Runs == 1 {
		return Subtitle(&one)
	}
	return fmt.Sprintf("%s; %s runs pooled", Subtitle(&one), human.Count(float64(r.Runs)))
}
