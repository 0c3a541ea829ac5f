package traffic_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

func all(s *model.Scenario, o traffic.Options) (ops []traffic.Op) {
	for g := traffic.New(s, o); ; {
		block := g.Next(make([]traffic.Op, 1000))
		if ops = append(ops, block...); len(block) == 0 {
			return ops
		}
	}
}

func of(ops []traffic.Op, workload uint16, kind traffic.Kind) []traffic.Op {
	return slices.DeleteFunc(slices.Clone(ops), func(op traffic.Op) bool { return op.Index != workload || op.Kind != kind })
}

// Each count is Poisson, and is allowed four standard deviations.
func TestRequestsComeInOrderAtTheirRates(t *testing.T) {
	s := modeltest.Scenario(t, `
duration: 100s
workloads:
  - {name: a, value: 1, preload: 7, writes: 100, reads: 50, start: 20s, bursts: [{at: 30s, for: 10s, factor: 5}]}
  - {name: b, value: 1, writes: 200}
timeline: [{at: 50s, set: {b.writes: 0}, load: {b: 500}}]`)
	for _, stride := range []int64{1, 5} {
		ops := all(s, traffic.Options{Strides: []int64{1, stride}})
		if !slices.IsSortedFunc(ops, func(a, b traffic.Op) int { return cmp.Compare(a.At, b.At) }) || len(of(ops, 0, traffic.Preload)) != 7 {
			t.Error("they are out of order, or the preload is not whole")
		}
		for want, got := range map[float64][]traffic.Op{12_000: of(ops, 0, traffic.Write), 6000: of(ops, 0, traffic.Read), 10_500 / float64(stride): of(ops, 1, traffic.Write)} {
			if math.Abs(float64(len(got))-want) > 4*math.Sqrt(want) {
				t.Errorf("stride %d: %d requests, want %g", stride, len(got), want)
			}
		}
	}
}

func TestChangingOneWorkloadLeavesTheOthersRequests(t *testing.T) {
	const text = `{duration: 10s, workloads: [{name: a, value: 1, writes: 100}, {name: b, value: 1, keys: 50, writes: 100}]}`
	before, after := all(modeltest.Scenario(t, text), traffic.Options{}), all(modeltest.Scenario(t, text, "a.writes=300"), traffic.Options{})
	same := func(a, b traffic.Op) bool { return a.At == b.At && a.Key == b.Key }
	if !slices.EqualFunc(of(before, 1, traffic.Write), of(after, 1, traffic.Write), same) {
		t.Error("b's requests changed")
	}
}

func TestDeadlinesAreAlignedAndThenJittered(t *testing.T) {
	s := modeltest.Scenario(t, `{duration: 1s, workloads: [{name: a, value: 1, writes: 1, ttl: 10s, align: 1m, jitter: 2s}]}`)
	d, low, high := traffic.NewDrawer(s, &s.Workloads[0], rand.New(rand.NewPCG(1, 1))), engine.Never, engine.Millis(0)
	for range 20_000 {
		deadline := d.Deadline(55_000)
		low, high = min(low, deadline), max(high, deadline)
	}
	if low != 120_000 || high != 122_000 {
		t.Errorf("they run from %d to %d", low, high)
	}
}

func TestOneKeyInAHundredIsLong(t *testing.T) {
	s := modeltest.Scenario(t, `{duration: 1s, workloads: [{name: a, type: set, preload: 1, members: {mix: {5: 99, 1000: 1}}}]}`)
	members, long := traffic.MembersOf(&s.Workloads[0]), 0
	for n := range uint64(1000) {
		long += int(members.Written(n+1) / 1000)
	}
	if long < 9 || long > 11 {
		t.Errorf("%d of 1,000 are", long)
	}
}
