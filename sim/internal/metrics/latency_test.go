package metrics

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestPercentilesAreRightToThreeDigits(t *testing.T) {
	var w Waits
	for wait := range engine.Millis(100_000) {
		w.End(wait+1, []engine.Millis{0}, 1)
	}
	l := LatencyOf(w)
	for want, got := range map[float64]Percentile{50: l.P50, 90: l.P90, 99: l.P99, 100: l.Max} {
		if !simtest.Near(got.Seconds, want, 0.002) || got.MoreThan {
			t.Errorf("got %+v, want %g", got, want)
		}
	}
}

func TestAPercentileAmongThoseStillWaitingIsOnlyALowerBound(t *testing.T) {
	var w Waits
	w.End(1000, []engine.Millis{0}, 60)
	w.LeaveWaiting(30_000, []engine.Millis{0}, 40)
	got := string(simtest.Must(json.Marshal(LatencyOf(w))))
	if !strings.HasPrefix(got, `{"p50":1,"p90":null,"p90_lower_bound":29.9`) || !strings.HasSuffix(got, `"reclaimed":60,"waiting":40}`) {
		t.Error(got)
	}
}
