package sim_test

import (
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// Some 1,300 writes fall in the last third, so 10% is over three standard deviations of their count.
func TestALeakHasItsOwnPaceWhileOtherKeysDrain(t *testing.T) {
	const leak = "{name: keep, writes: 65, value: 1000}"
	pace := func(workloads string) float64 {
		return simtest.Must(sim.Run(t.Context(), modeltest.Scenario(t, "{duration: 60s, workloads: ["+workloads+"]}"), sim.Options{Seed: 1})).Settling.BytesPerS
	}
	if alone, beside := pace(leak), pace(leak+", {name: temp, preload: 50000, value: 1000, ttl: {uniform: [1s, 50s]}}"); alone < 65_000 || !simtest.Near(beside, alone, 0.1) {
		t.Errorf("%.0f bytes a second alone, and %.0f beside keys that lapse", alone, beside)
	}
}
