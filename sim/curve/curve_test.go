package curve_test

import (
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/curve"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestReclaimIsSlowBelowTheKneeAndPromptAboveIt(t *testing.T) {
	curves := []curve.Curve{{Scenario: simtest.Must(simtest.Must(curve.Document(profile.String, 32, 1)).Scenario())}}
	simtest.Must(0, curve.Run(t.Context(), curves, curve.Spec{Keys: 50_000, After: 25 * time.Second, Fractions: []float64{0.01, 0.5}}, sim.Options{}))
	// In 25 s the cursor passes 5,000 of the 50,000 keys. Six runs see 300 go, which is known to 6%.
	few, many := curves[0].Points[0], curves[0].Points[1]
	if !simtest.Near(few.After.Mean.ReclaimedShare, 0.1, 0.2) || !simtest.Near(few.Latency.P50.Seconds, 125, 0.1) || many.After.Mean.ReclaimedShare != 1 {
		t.Errorf("%+v\n%+v", few.After.Mean, many.After.Mean)
	}
}

func TestAFractionOfLessThanOneKeyIsRefused(t *testing.T) {
	curves := []curve.Curve{{Scenario: simtest.Must(simtest.Must(curve.Document(profile.String, 32, 1)).Scenario())}}
	if err := curve.Run(t.Context(), curves, curve.Spec{Keys: 10, Fractions: []float64{0.01}}, sim.Options{}); err == nil || curve.DefaultFractions(10)[0] != 0.1 {
		t.Error(err, curve.DefaultFractions(10))
	}
}
