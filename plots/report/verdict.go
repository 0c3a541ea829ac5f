package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ttlsim/ttlsim/model/theory"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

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

// decisive returns the moment by which the cause is judged.
func (r runReport) decisive() (state sim.State, when string) {
	mean := &r.Summary.Mean
	state, when = mean.Peak, "at the peak"
	if r.Limit != nil {
		state, when = r.Limit.State.Mean, "when the limit is reached"
		if state.DeadBytes < minorShare*state.UsedMemory && mean.End.DeadBytes > state.DeadBytes {
			state, when = mean.End.State, "at the end"
		}
	}
	return state, when
}

func (r runReport) blamesTheDead() bool {
	state, _ := r.decisive()
	return state.DeadBytes >= minorShare*state.UsedMemory && r.Settling.Outcome != sim.NeverSettles
}

func (r runReport) sayCause() {
	state, when := r.decisive()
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
	case r.Settling.Outcome == sim.NeverSettles && share < 0.25:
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

func waited(p sim.Percentile) string {
	if p.MoreThan {
		return plots.Wait(p)
	}
	return plots.Wait(p) + " or more"
}
