package sim_test

import (
	"os"
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim"
)

// BenchmarkScenario is for profiling: TTLSIM_SCENARIO names the file to run.
func BenchmarkScenario(b *testing.B) {
	text, err := os.ReadFile(os.Getenv("TTLSIM_SCENARIO"))
	if err != nil {
		b.Skip("set TTLSIM_SCENARIO to a scenario file")
	}
	s := modeltest.Scenario(b, string(text))
	for b.Loop() {
		simulate(b, s, sim.Options{})
	}
}
