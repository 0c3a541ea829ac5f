// Package sim makes time pass: it plays scenarios on the engine and measures what happens.
package sim

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/internal/metrics"
	"github.com/ttlsim/ttlsim/sim/internal/parallel"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// MaxRuns is the most runs that one result may combine.
const MaxRuns = 100_000

// Options says how to simulate. The zero value is one run with seed 0 at automatic scale.
type Options struct {
	Seed  uint64
	Runs  int
	Scale int64 // simulate one key in this many; 0 lets NewPlan choose

	KeepRuns bool // keep each run's samples
	Ranges   bool // also simulate the ends of the range of each figure that the scenario assumes
	Cause    bool // and find the cause of any harm at maxmemory

	// FullWork is the most work that automatic scaling leaves unscaled; 0 means about a minute's.
	FullWork float64
	// MaxWork and MaxBytes refuse a job that would take more. 0 means a few hours, and any memory.
	MaxWork  float64
	MaxBytes int64

	// Progress, if set, hears of each further share of the job done, from any goroutine.
	Progress func(share float64)
}

// Run simulates a scenario. The result depends only on the scenario and on Seed, Runs and Scale.
func Run(ctx context.Context, s *model.Scenario, o Options) (*Result, error) {
	results, err := RunAll(ctx, []*model.Scenario{s}, o)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// RunAll simulates several scenarios on all cores, with the same seeds for each.
func RunAll(ctx context.Context, scenarios []*model.Scenario, o Options) ([]*Result, error) {
	if o.Runs = max(o.Runs, 1); o.Cause {
		o.Cause = false
		results, err := RunAll(ctx, scenarios, o)
		for _, r := range results {
			err = cmp.Or(err, r.findCause(ctx, o))
		}
		return results, err
	}
	if o.Ranges {
		return runWithRanges(ctx, scenarios, o)
	}
	jobs := make([]*job, len(scenarios))
	workers, work, kept := runtime.GOMAXPROCS(0), 0.0, 0.0
	for i, s := range scenarios {
		plan, err := NewPlan(s, o)
		if err != nil {
			return nil, err
		}
		jobs[i] = newJob(s, plan, o)
		work += plan.Work * float64(o.Runs)
		kept += 3 * plan.ResultBytes
		if o.MaxBytes > 0 {
			workers = min(workers, max(1, int(float64(o.MaxBytes)/plan.Bytes/2)))
		}
	}
	if err := o.limits().Check("", work, kept, scale.SmallerRun); err != nil {
		return nil, err
	}
	progress := func(done float64) {
		if o.Progress != nil {
			o.Progress(done / work)
		}
	}
	spareCore := len(jobs)*o.Runs < runtime.GOMAXPROCS(0)
	err := parallel.Do(ctx, workers, len(jobs)*o.Runs, func(ctx context.Context, i int) error {
		return jobs[i/o.Runs].run(ctx, i%o.Runs, spareCore, progress)
	})
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(jobs))
	for i, j := range jobs {
		results[i] = j.result
	}
	return results, nil
}

// A job is the runs of one scenario.
type job struct {
	result   *Result
	keepRuns bool

	mu       sync.Mutex
	outcomes []outcome
	waits    [][2]metrics.Waits // by workload
	done     int
}

func newJob(s *model.Scenario, plan Plan, o Options) *job {
	j := &job{result: &Result{Scenario: s, Seed: o.Seed, Runs: o.Runs, Plan: plan}, keepRuns: o.KeepRuns, outcomes: make([]outcome, o.Runs)}
	j.waits = make([][2]metrics.Waits, len(s.Workloads))
	return j
}

func (j *job) run(ctx context.Context, number int, spareCore bool, progress func(float64)) error {
	s, plan := j.result.Scenario, j.result.Plan
	seed := traffic.Seed{Base: j.result.Seed, Run: uint64(number)}
	o, err := newRun(s, plan, seed).playOut(ctx, progress, spareCore && plan.Work > 1e6)
	if err != nil {
		return err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	for i, b := range o.books {
		for kind, w := range b.Waits {
			j.waits[i][kind].Add(w)
		}
	}
	o.books = nil
	j.outcomes[number] = o
	if j.done++; j.done == len(j.outcomes) {
		j.combine()
	}
	return nil
}

func (j *job) combine() {
	r := j.result
	var limits []State
	mean, lateGain := make(course, courseSteps+1), make([]float64, len(r.Scenario.Workloads))
	for _, o := range j.outcomes {
		floats.AddScaled(mean, 1/float64(r.Runs), o.course)
		floats.AddScaled(lateGain, 1/float64(r.Runs), o.lateGain)
		r.Each = append(r.Each, o.summary)
		if o.limit != nil {
			limits = append(limits, *o.limit)
		}
	}
	r.Summary, r.Settling = RangeOf(r.Each), mean.settling(r.Scenario, lateGain)
	// Episodes come at different times in different runs, so their mean would be of none.
	byEpisode := slices.SortedStableFunc(slices.Values(r.Each), func(a, b Summary) int {
		return cmp.Compare(a.WorstEpisode.Seconds*a.WorstEpisode.Share, b.WorstEpisode.Seconds*b.WorstEpisode.Share)
	})
	r.Summary.Mean.WorstEpisode = byEpisode[len(byEpisode)/2].WorstEpisode
	if len(limits) > 0 {
		r.Limit = &Limit{len(limits), RangeOf(limits)}
	}

	first := j.outcomes[0].samples
	r.Samples = Range[[]Sample]{first, first, first}
	if r.Runs > 1 {
		r.Samples = Range[[]Sample]{}
		across := make([]Sample, r.Runs)
		for row := range first {
			for i, o := range j.outcomes {
				across[i] = o.samples[row]
			}
			combined := RangeOf(across)
			r.Samples.Mean = append(r.Samples.Mean, combined.Mean)
			r.Samples.P05 = append(r.Samples.P05, combined.P05)
			r.Samples.P95 = append(r.Samples.P95, combined.P95)
		}
	}
	if j.keepRuns {
		for _, o := range j.outcomes {
			r.EachRun = append(r.EachRun, o.samples)
		}
	}

	var keys, members []metrics.Waits
	for _, w := range j.waits {
		keys, members = append(keys, w[0]), append(members, w[1])
		r.WorkloadLatency = append(r.WorkloadLatency, metrics.LatencyOf(w[:]...))
	}
	r.KeyLatency, r.MemberLatency, r.Latency = metrics.LatencyOf(keys...), metrics.LatencyOf(members...), metrics.LatencyOf(append(keys, members...)...)
	j.outcomes, j.waits = nil, nil
}
