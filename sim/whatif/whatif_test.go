package whatif_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
	"github.com/ttlsim/ttlsim/sim/whatif"
)

func advise(t *testing.T, text string, locked ...string) *whatif.Advice {
	return simtest.Must(whatif.Advise(t.Context(), modeltest.Scenario(t, text), nil, whatif.Options{Runs: 2, Locked: locked}))
}

// It is at its peak at time 0, so no remedy can lower that.
const running = `{server: 7.4, duration: 1m, workloads: [
  {name: login, preload: 10000, value: 50, ttl: 1d, at-start: {ttl: 10h}},
  {name: code, writes: 100, value: 2000, ttl: 2s, preload: 200, at-start: {ttl: steady, dead: 2500, unswept: 20s}}]}`

func TestARunningServerIsScoredByWhereItSettles(t *testing.T) {
	a := advise(t, running)
	i := slices.IndexFunc(a.Options, func(o whatif.Option) bool { return o.Name == "hz 100 with active-expire-effort 10" })
	if o := a.Options[i]; o.Effect != whatif.Helps || o.Changes.PeakBytes != 0 || !slices.Equal(o.Commands(), []string{"CONFIG SET hz 100", "CONFIG SET active-expire-effort 10"}) {
		t.Errorf("%+v: %s, %+v", o.Remedy, o.Effect, o.Changes)
	}
	for _, o := range a.Options {
		if o.Scenario.Profile.Caveat != "" {
			t.Errorf("%s has not been checked on a running server", o.Name)
		}
	}
}

func TestWhatIsLockedIsNeverAdvised(t *testing.T) {
	for _, o := range advise(t, running, "hz", "server").Options {
		if set := strings.Join(o.Set, " "); strings.Contains(set, "hz=") || strings.Contains(set, "server=") {
			t.Error(set)
		}
	}
}

func TestALeakGetsARemedyThatStopsIt(t *testing.T) {
	a := advise(t, `{duration: 2m, workloads: [{name: job, preload: 2000, writes: 50, value: 2000, at-start: {ttl: none}}]}`)
	if best := a.Options[0]; a.Baseline.Settling.Outcome != sim.NeverSettles || !best.StopsGrowth(a.Baseline) || !strings.HasPrefix(best.Set[0], "job.ttl=") {
		t.Errorf("%+v", best.Remedy)
	}
}

func TestARunIsLengthenedOnlyAsFarAsCanBeAfforded(t *testing.T) {
	s := modeltest.Scenario(t, `{duration: 1h, workloads: [{name: a, writes: 400, value: 1, ttl: 1h}]}`)
	if d := sim.LongEnough(s, 30*model.Day, sim.Options{Scale: 1}, 12e6); d <= time.Hour || d > 8*time.Hour {
		t.Error(d)
	}
}
