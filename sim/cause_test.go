package sim_test

import (
	"os"
	"testing"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func fromFile(t *testing.T, name string, set ...string) *model.Scenario {
	return modeltest.Scenario(t, string(simtest.Must(os.ReadFile("testdata/"+name+".yaml"))), set...)
}

func harm(r *sim.Result) float64 {
	return r.Summary.Mean.LiveKeysEvicted + r.Summary.Mean.End.RejectedWrites
}

// Each cause is held to a run in which it has really been taken away, and to one that lacks another suspect.
func TestTheCauseIsWhatWouldHavePreventedTheHarm(t *testing.T) {
	const doubles = `{server: 5.0, duration: 1m, config: {maxmemory: 16mb}, workloads: [{name: a, key: 20, preload: 125000, keys: 140000, writes: 5000, value: 40}]}`
	for _, c := range []struct {
		s              *model.Scenario
		kind           sim.CauseKind
		workload       string
		cure, innocent string
	}{
		{fromFile(t, "verdict-misses-dead-mid-run", "duration=5m"), sim.DeadData, "blob", "blob.db=2", "order.ttl=15s"},
		{fromFile(t, "verdict-blames-dead-for-live", "duration=5m"), sim.Leak, "log", "log.ttl=10s", "otp.writes=0"},
		{fromFile(t, "verdict-blames-live-for-overhead"), sim.Clients, "", "clients=1", "otp.value=1"},
		{modeltest.Scenario(t, `{duration: 2m, config: {maxmemory: 20mb}, workloads: [{name: a, writes: 500, value: 1kb, ttl: 1m}, {name: b, writes: 50, value: 1kb, ttl: 1s}]}`),
			sim.LiveData, "a", "a.value=100", "b.writes=0"},
		{modeltest.Scenario(t, doubles, "maxmemory=17500kb"), sim.Tables, "", "a.keys=131000", "hz=100"},
	} {
		with := func(set string) float64 {
			return harm(simulate(t, simtest.Must(simtest.Must(c.s.Source.With("", set)).Scenario()), sim.Options{}))
		}
		r := simulate(t, c.s, sim.Options{Cause: true})
		if r.Cause == nil || r.Cause.Kind != c.kind || r.Cause.Workload != c.workload {
			t.Errorf("the cause is %s %s, not %+v, at %.0f bytes", c.kind, c.workload, r.Cause, r.Summary.Mean.Peak.UsedMemory)
		}
		if cured, not := with(c.cure), with(c.innocent); cured > 0.1*harm(r) || not < 0.5*harm(r) {
			t.Errorf("the harm is %.0f; with %s %.0f, and with %s %.0f", harm(r), c.cure, cured, c.innocent, not)
		}
	}
}
