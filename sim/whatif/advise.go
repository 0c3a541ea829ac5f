package whatif

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim"
)

// Advice is the remedies tried on a scenario, best first.
type Advice struct {
	Baseline *sim.Result
	Options  []Option
	Plan     *Plan // for the targets, if any were given
}

// An Option is a remedy and what it did.
type Option struct {
	Remedy
	*sim.Result
	Effect  Effect
	Changes Changes
	score   float64
}

// Effect is a remedy's verdict.
type Effect uint8

const (
	Helps Effect = iota
	NoEffect
	Harms
)

func (e Effect) String() string { return [...]string{"helps", "no effect", "harms"}[e] }

// Changes is a remedy's result less the baseline's. One that noise could explain is 0.
type Changes struct {
	PeakBytes    float64 `json:"peak_memory"`
	Lost         float64 `json:"live_keys_evicted_or_writes_rejected"`
	CPUShare     float64 `json:"cpu_share"`
	StallSeconds float64 `json:"longest_stall_s"`
	MissRatio    float64 `json:"miss_ratio"`
}

// Many variants are run, so large scenarios are scaled sooner than in a single run.
const (
	adviceFullWork = 15e6
	cheapWork      = 3e6
)

// Advise simulates the usual remedies and ranks them. Given targets, it also looks for the cheapest
// way to meet them.
func Advise(ctx context.Context, s *model.Scenario, targets []sim.Bound, o sim.Options) (*Advice, error) {
	o.FullWork = adviceFullWork
	plan, err := sim.NewPlan(s, o)
	if err != nil {
		return nil, err
	}
	if o.Runs == 0 {
		if o.Runs = 4; plan.Work < cheapWork {
			o.Runs = 6
		}
	}
	t := trials{ctx, s, o}
	a := &Advice{}
	if a.Baseline, err = sim.Run(ctx, s, t.share(0.05)); err != nil {
		return nil, err
	}
	share := 0.95
	if targets != nil {
		share = 0.45
	}
	if a.Options, err = t.try(situation{a.Baseline}.remedies(), t.share(share)); err != nil {
		return nil, err
	}
	for i := range a.Options {
		a.Options[i].judge(a.Baseline)
	}
	slices.SortStableFunc(a.Options, func(a, b Option) int { return cmp.Or(cmp.Compare(a.Effect, b.Effect), cmp.Compare(b.score, a.score)) })
	if targets != nil {
		a.Plan, err = t.plan(a.Baseline, targets)
	}
	return a, err
}

type trials struct {
	ctx      context.Context
	scenario *model.Scenario
	options  sim.Options
}

// share returns the options for a step that is that share of the whole job.
func (t trials) share(of float64) sim.Options {
	o := t.options
	if report := o.Progress; report != nil {
		o.Progress = func(done float64) { report(done * of) }
	}
	return o
}

// try simulates remedies. It leaves out repeats, and those that the scenario rules out.
func (t trials) try(remedies []Remedy, o sim.Options) ([]Option, error) {
	var options []Option
	var scenarios []*model.Scenario
	seen := map[string]bool{"": true}
	for _, r := range remedies {
		key := strings.Join(r.Set, " ")
		doc, err := t.scenario.Source.With("", r.Set...)
		if err != nil || seen[key] {
			continue
		}
		if s, err := doc.Scenario(); err == nil {
			seen[key], options, scenarios = true, append(options, Option{Remedy: r}), append(scenarios, s)
		}
	}
	results, err := sim.RunAll(t.ctx, scenarios, o)
	for i, r := range results {
		options[i].Result = r
	}
	return options, err
}

// change returns the mean difference between runs that share their seeds, or 0 if it is smaller than
// least or if a paired t-test at 95% puts it down to noise.
func change(base, variant *sim.Result, least float64, of func(*sim.Summary) float64) float64 {
	differences := make([]float64, len(base.Each))
	for i := range differences {
		differences[i] = of(&variant.Each[i]) - of(&base.Each[i])
	}
	mean, deviation := stat.MeanStdDev(differences, nil)
	n := float64(len(differences))
	if math.Abs(mean) <= least || n > 1 && math.Abs(mean) < (distuv.StudentsT{Sigma: 1, Nu: n - 1}).Quantile(0.975)*deviation/math.Sqrt(n) {
		return 0
	}
	return mean
}

func peak(s *sim.Summary) float64 { return s.Peak.UsedMemory }
func lost(s *sim.Summary) float64 { return s.LiveKeysEvicted + s.End.RejectedWrites }
func cpu(s *sim.Summary) float64  { return s.CPUShare + s.ScanCPUShare }

// What counts as much as 1% of peak memory.
const (
	cpuPerPercent    = 0.01  // of a core
	stallPerPercent  = 0.010 // seconds
	missesPerPercent = 0.005 // of the reads
	lostPerPercent   = 0.02  // of what the baseline loses
)

func (o *Option) judge(base *sim.Result) {
	before := &base.Summary.Mean
	c := Changes{
		PeakBytes:    change(base, o.Result, 0.01*peak(before), peak),
		Lost:         change(base, o.Result, max(1, 0.02*lost(before)), lost),
		CPUShare:     change(base, o.Result, 0.0001, cpu),
		StallSeconds: change(base, o.Result, 0.001, func(s *sim.Summary) float64 { return s.LongestStallMillis / 1000 }),
		MissRatio:    change(base, o.Result, 0.001, func(s *sim.Summary) float64 { return s.End.Misses / max(1, s.End.Hits+s.End.Misses) }),
	}
	saved := -100*c.PeakBytes/peak(before) - min(c.Lost/max(lost(before), 1), 1)/lostPerPercent
	o.Changes, o.score = c, saved-c.CPUShare/cpuPerPercent-c.StallSeconds/stallPerPercent-c.MissRatio/missesPerPercent
	switch {
	case o.score >= 1:
		o.Effect = Helps
	case o.score <= -1:
		o.Effect = Harms
	default:
		o.Effect = NoEffect
	}
	// Among remedies that help about as much, the one that asks least comes first.
	if o.Effect == Helps {
		o.score *= [...]float64{Setting: 1, Sweeper: 0.9, Application: 0.9, Upgrade: 0.6, Behaviour: 0.4}[o.Kind]
	}
}
