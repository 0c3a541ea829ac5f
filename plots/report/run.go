package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/theory"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

// Background is what holds for every simulation.
var Background = []string{
	"Dead means past its deadline but still stored. Reclaim latency is from deadline to deletion.",
	"Memory is used_memory, which maxmemory limits. RSS and fragmentation are not modelled.",
	"CPU time comes from a cost table measured on one machine. Where expiry is bound by CPU, timing on yours will differ.",
}

// Run reports on a simulation.
func Run(result *sim.Result) *Report {
	s := result.Scenario
	r := runReport{result, &Report{
		Title: plots.Subtitle(result), Figures: plots.Run(result), Background: Background, Scenario: s.Source.YAML(),
	}}
	r.sayPeak()
	r.sayLimit()
	r.sayCause()
	r.sayReclaim()
	r.sayWhy()
	r.addWorkloads()
	r.addMembers()
	r.addDetails()
	r.noteAbout([]*sim.Result{result})
	return r.Report
}

type runReport struct {
	*sim.Result
	*Report
}

// spread writes a mean, and its 5-95% range where the runs differ.
func spread[T any](r sim.Range[T], format func(float64) string, value func(*T) float64) string {
	low, high := format(value(&r.P05)), format(value(&r.P95))
	if low == high {
		return format(value(&r.Mean))
	}
	return fmt.Sprintf("%s (%s to %s)", format(value(&r.Mean)), low, high)
}

func (r runReport) spread(format func(float64) string, value func(*sim.Summary) float64) string {
	return spread(r.Summary, format, value)
}

func (r runReport) sayPeak() {
	peak := r.Summary.Mean.Peak
	r.say("Memory peaks at %s after %s: %s live, %s dead and %s overhead.",
		r.spread(human.Bytes, func(s *sim.Summary) float64 { return s.Peak.UsedMemory }), human.Seconds(peak.TimeS),
		human.Bytes(peak.LiveBytes), human.Bytes(peak.DeadBytes), human.Bytes(peak.OverheadBytes))
}

// limitAt returns maxmemory at a time.
func (r runReport) limitAt(seconds float64) float64 {
	limit := 0.0
	for _, phase := range r.Result.Scenario.Phases() {
		if phase.From.Seconds() <= seconds {
			limit = float64(phase.Config.MaxMemoryBytes)
		}
	}
	return limit
}

func (r runReport) sayLimit() {
	mean := &r.Summary.Mean
	if r.Limit == nil {
		if limit := r.limitAt(mean.Peak.TimeS); limit > 0 {
			r.say("maxmemory (%s) is not reached: the peak is %s of it.", human.Bytes(limit), human.Percent(mean.Peak.UsedMemory/limit))
		}
		return
	}
	text := fmt.Sprintf("maxmemory (%s) is reached after %s", human.Bytes(r.limitAt(r.Limit.State.P95.TimeS)),
		spread(r.Limit.State, human.Seconds, func(s *sim.State) float64 { return s.TimeS }))
	if r.Limit.Runs < r.Runs {
		text += fmt.Sprintf(", in %d of %d runs", r.Limit.Runs, r.Runs)
	}
	var harm []string
	if mean.End.RejectedWrites > 0 {
		harm = append(harm, "refuses "+human.Plural(mean.End.RejectedWrites, "write"))
	}
	if mean.LiveKeysEvicted > 0 {
		harm = append(harm, "evicts "+human.Plural(mean.LiveKeysEvicted, "live key"))
	}
	switch meanwhile := mean.EvictedWhileDead + mean.RejectedWhileDead; {
	case len(harm) == 0:
		r.say("%s.", text)
	case meanwhile == 0:
		r.say("%s. The server then %s.", text, human.List(harm))
	default:
		r.say("%s. The server then %s, %s of them while holding dead data (%s on average).", text, human.List(harm),
			human.Percent(meanwhile/(mean.End.RejectedWrites+mean.LiveKeysEvicted)), human.Bytes(mean.DeadBytesAtTheTime))
	}
}

// Below this share of memory, dead data is not worth acting on.
const minorShare = 0.05

func (r runReport) sayCause() {
	mean := &r.Summary.Mean
	state, when := mean.Peak, "at the peak"
	if r.Limit != nil {
		state, when = r.Limit.State.Mean, "when the limit is reached"
		if state.DeadBytes < minorShare*state.UsedMemory && mean.End.DeadBytes > state.DeadBytes {
			state, when = mean.End.State, "at the end"
		}
	}
	largest := func(size func(sim.Holding) float64) sim.Holding {
		return slices.MaxFunc(state.Workloads, func(a, b sim.Holding) int { return cmp.Compare(size(a), size(b)) })
	}
	dead := largest(func(h sim.Holding) float64 { return h.DeadBytes })
	live := largest(func(h sim.Holding) float64 { return h.Bytes - h.DeadBytes })
	share, little := state.DeadBytes/state.UsedMemory, "no"
	if share > 0 {
		little = "only " + human.Percent(share) + " of"
	}
	switch {
	case share >= minorShare:
		r.say("Dead data is %s of memory %s. Workload %q is the cause, with %s dead.", human.Percent(share), when, dead.Name, human.Bytes(dead.DeadBytes))
	case r.Limit != nil:
		r.say("Live data is the problem, not expiry: %s, %q holds %s live and %s memory is dead.",
			when, live.Name, human.Bytes(live.Bytes-live.DeadBytes), little)
	case state.LiveBytes > 0:
		r.say("Expiry does not drive the peak: %q holds %s live and %s memory is dead.",
			live.Name, human.Bytes(live.Bytes-live.DeadBytes), little)
	}
}

func (r runReport) sayReclaim() {
	describe := func(noun string, l sim.Latency, reclaimed, waiting func(*sim.Summary) float64) {
		if l.Lapsed() == 0 {
			return
		}
		left := "none is left"
		if l.Waiting > 0 {
			left = r.spread(human.Count, waiting) + " still waiting"
		}
		r.say("Of %s that lapsed in %s, %s reclaimed and %s. Half waited %s.",
			human.Plural(float64(l.Lapsed())/float64(r.Runs), noun), human.Seconds(r.Result.Scenario.Duration.Seconds()),
			r.spread(human.Count, reclaimed)+" were", left, waited(l.P50))
	}
	describe("key", r.KeyLatency, func(s *sim.Summary) float64 { return s.ReclaimedKeys.Total }, func(s *sim.Summary) float64 { return s.End.DeadKeys })
	describe("member", r.MemberLatency, func(s *sim.Summary) float64 { return s.ReclaimedMembers.Total }, func(s *sim.Summary) float64 { return s.End.DeadMembers })
	if r.Latency.Lapsed() == 0 {
		r.say("Nothing passed its deadline in %s.", human.Seconds(r.Result.Scenario.Duration.Seconds()))
	}
}

// sayWhy explains the result by theory, where that applies.
func (r runReport) sayWhy() {
	predictions := theory.Explain(r.Result.Scenario)
	for _, p := range predictions[:min(len(predictions), 2)] {
		why := "Why"
		if len(predictions) > 1 {
			why += fmt.Sprint(", in database ", p.DB)
		}
		switch d, st := p.Drain, p.Steady; {
		case st != nil && st.SweepSeconds > 0:
			r.say("%s: the cycle keeps up with %s lapses a second only once %s of the keys that it meets are dead. One sweep then takes %s, and the steady state has %s dead keys (%s).",
				why, human.Count(st.Lapsing), human.Percent(st.MetDead), human.Seconds(st.SweepSeconds), human.Count(st.DeadKeys), human.Percent(st.DeadFraction))
		case st != nil:
			r.say("%s: the cycle keeps up with %s lapses a second only once %s of the keys that it draws are dead, so the steady state has %s dead keys (%s).",
				why, human.Count(st.Lapsing), human.Percent(st.MetDead), human.Count(st.DeadKeys), human.Percent(st.DeadFraction))
		case d.SweepSeconds > 0:
			r.say("%s: the cycle examines %s keys a second, so one sweep of %s keys takes %s.", why, human.Count(d.KeysPerSecond), human.Count(d.Keys), human.Seconds(d.SweepSeconds))
		default:
			r.say("%s: the cycle draws %s keys a second at random from %s, and may draw a live one again and again.", why, human.Count(d.KeysPerSecond), human.Count(d.Keys))
		}
	}
}

// Caveats returns what must be said of a result wherever its numbers go.
func Caveats(r *sim.Result) (caveats []string) {
	if r.Plan.Scale > 1 {
		caveats = append(caveats, scaleNote(r))
	}
	return append(caveats, unmodelled(r)...)
}

func unmodelled(r *sim.Result) (notes []string) {
	for _, w := range r.Summary.Mean.Workloads {
		names := slices.SortedFunc(maps.Keys(w.Unmodelled), func(a, b string) int {
			return cmp.Or(cmp.Compare(w.Unmodelled[b], w.Unmodelled[a]), cmp.Compare(a, b))
		})
		total, listed := int64(0), []string{}
		for _, name := range names {
			total += w.Unmodelled[name]
			listed = append(listed, strings.ToUpper(name)+" "+human.Count(float64(w.Unmodelled[name])))
		}
		if total > 0 {
			notes = append(notes, fmt.Sprintf("%s of the trace's %s could not be modelled on %s, and changed nothing: %s.", human.Count(float64(total)),
				human.Plural(float64(r.Scenario.Replay().Trace.Requests), "request"), r.Scenario.Profile.Name, strings.Join(listed, ", ")))
		}
	}
	return notes
}

func waited(p sim.Percentile) string {
	if p.MoreThan {
		return plots.Wait(p)
	}
	return plots.Wait(p) + " or more"
}

func wait(l sim.Latency, p sim.Percentile) string {
	if l.Lapsed() == 0 {
		return "-"
	}
	return plots.Wait(p)
}

const maxWorkloadRows = 30

func (r runReport) addWorkloads() {
	t := Table{Title: "At the end", Header: []string{"workload", "keys", "dead keys", "live", "dead", "latency p50", "p99"}}
	held := r.Summary.Mean.End.Workloads
	order := make([]int, len(held))
	for i := range order {
		order[i] = i
	}
	if len(order) > maxWorkloadRows {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(held[b].Bytes, held[a].Bytes) })
		t.Title += fmt.Sprintf(" (the largest %d of %d workloads; JSON has all)", maxWorkloadRows, len(order))
		order = order[:maxWorkloadRows]
	}
	for _, i := range order {
		w, l := held[i], r.WorkloadLatency[i]
		t.Rows = append(t.Rows, []string{
			w.Name, human.Count(w.Keys), human.Count(w.DeadKeys), human.Bytes(w.Bytes - w.DeadBytes), human.Bytes(w.DeadBytes),
			wait(l, l.P50), wait(l, l.P99),
		})
	}
	r.Tables = append(r.Tables, t)
}

func (r runReport) addMembers() {
	t := Table{Title: "Members", Header: []string{"workload", "stored", "dead", "a write", "a read", "cleanup commands"}}
	cost := func(commands, trips float64) string {
		return human.Plural(commands, "command") + ", " + human.Plural(trips, "trip")
	}
	for i, w := range r.Summary.Mean.End.Workloads {
		if traffic := r.Summary.Mean.Workloads[i]; r.Result.Scenario.Workloads[i].Type != profile.String && len(t.Rows) < maxWorkloadRows {
			t.Rows = append(t.Rows, []string{
				w.Name, human.Count(w.Members), human.Count(w.DeadMembers),
				cost(traffic.CommandsPerWrite, traffic.RoundTripsPerWrite), cost(traffic.CommandsPerRead, traffic.RoundTripsPerRead),
				human.Count(traffic.CleanupCommands),
			})
		}
	}
	if t.Rows != nil {
		r.Tables = append(r.Tables, t)
	}
}

func (r runReport) addDetails() {
	mean, t := &r.Summary.Mean, Table{}
	row := func(name, format string, args ...any) {
		t.Rows = append(t.Rows, []string{name, fmt.Sprintf(format, args...)})
	}
	row("DBSIZE at the end", "%s; used_memory %s", r.spread(human.Count, func(s *sim.Summary) float64 { return s.End.DBSize }),
		r.spread(human.Bytes, func(s *sim.Summary) float64 { return s.End.UsedMemory }))
	if mean.End.KeysWithTTL > 0 {
		row("Expired fraction", "%s at the end; the server's estimate is %s", human.Percent(mean.End.ExpiredFraction), human.Percent(mean.End.StalePerc/100))
	}
	for _, part := range []struct {
		noun    string
		latency sim.Latency
		by      sim.Reclaimed
	}{{"Key", r.KeyLatency, mean.ReclaimedKeys}, {"Member", r.MemberLatency, mean.ReclaimedMembers}} {
		if l := part.latency; l.Lapsed() > 0 {
			row(part.noun+" latency", "p50 %s, p90 %s, p99 %s, max %s", plots.Wait(l.P50), plots.Wait(l.P90), plots.Wait(l.P99), plots.Wait(l.Max))
		}
		if part.by.Total > 0 {
			row(part.noun+"s reclaimed by", "%s", reclaimers(part.by))
		}
	}
	if reads := mean.End.Hits + mean.End.Misses; reads > 0 {
		row("Hit ratio", "%s%% of %s", human.Number(100*mean.End.Hits/reads), human.Plural(reads, "read"))
	}
	row("Expiry's CPU", "%s of one core; longest cycle %s", human.Percent(mean.CPUShare), human.Seconds(mean.LongestCycleMillis/1000))
	if mean.LongestStallMillis > 0 {
		row("Longest stall", "%s, for %s", human.Seconds(mean.LongestStallMillis/1000), mean.LongestStallCause)
	}
	if r.Result.Scenario.Replica != nil {
		row("Replica at the end", "DBSIZE %s; used_memory %s", human.Count(mean.End.ReplicaDBSize), human.Bytes(mean.End.ReplicaUsedMemory))
	}
	r.Tables = append(r.Tables, t)
}

func reclaimers(by sim.Reclaimed) string {
	var parts []string
	names := []string{"the cycle", "reads", "writes", "SCAN or cleanup", "eviction", "a restart"}
	for i, n := range []float64{by.Cycle, by.Read, by.Write, by.Scan, by.Eviction, by.Restart} {
		if n > 0 {
			parts = append(parts, names[i]+" "+human.Percent(n/by.Total))
		}
	}
	return strings.Join(parts, ", ")
}

// scaleNote says how a scaled result was made, and how far to trust it.
func scaleNote(r *sim.Result) string {
	var whole []string
	for i, stride := range r.Plan.Strides {
		if stride == 1 {
			whole = append(whole, r.Scenario.Workloads[i].Name)
		}
	}
	note := fmt.Sprintf("Scaled: one key in %s was simulated", human.Count(float64(r.Plan.Scale)))
	if len(whole) > 5 {
		whole = []string{human.Plural(float64(len(whole)), "small workload")}
	}
	if whole != nil {
		note += ", and all of " + human.List(whole)
	}
	onAverage, atAMoment := r.ScaleError()
	return note + fmt.Sprintf(". Dead counts may be off by %s on average and by %s at any one moment, and timing by %s. --scale 1 simulates every key.",
		human.Percent(onAverage), human.Percent(atAMoment), human.Seconds(float64(r.Plan.Scale)/float64(r.Scenario.Config.Hz)))
}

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
