package scale_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestOnlyLargeWorkloadsAreSampled(t *testing.T) {
	if plan := simtest.Must(scale.NewPlan(modeltest.Scenario(t, "needle"), scale.Options{})); plan.Scale != 1 {
		t.Errorf("a small run is scaled: %+v", plan)
	}
	plan := simtest.Must(scale.NewPlan(modeltest.Scenario(t, "needle", "bg.preload=1b"), scale.Options{}))
	if plan.Scale < 100 || !slices.Equal(plan.Strides, []int64{plan.Scale, 1}) || plan.Bytes > 500<<20 {
		t.Errorf("a billion keys: %+v", plan)
	}
}

func TestAJobPastTheLimitsIsRefusedWithAdvice(t *testing.T) {
	s := modeltest.Scenario(t, "needle", "bg.preload=1b")
	for _, limits := range []scale.Limits{{MaxBytes: 1 << 30}, {MaxWork: 1e6}} {
		if _, err := scale.NewPlan(s, scale.Options{Scale: 1, Limits: limits}); err == nil || !strings.Contains(err.Error(), "--scale") {
			t.Errorf("%+v: %v", limits, err)
		}
	}
}
