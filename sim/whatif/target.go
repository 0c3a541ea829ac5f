package whatif

import (
	"cmp"
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/sim"
)

// A Plan is the cheapest way found to meet some targets.
type Plan struct {
	Targets []sim.Bound
	// Option meets them, if Met. Its Remedy is empty if nothing need change.
	Option
	Met bool
	// RaisesLimit says that it meets them only with maxmemory raised.
	RaisesLimit bool
	// MaxMemoryBytes is enough for Option never to reach it.
	MaxMemoryBytes int64
	Tried          int
}

func meets(r *sim.Result, targets []sim.Bound) bool {
	return !slices.ContainsFunc(targets, func(b sim.Bound) bool { return !b.Holds(r) })
}

// price is CPU share, plus a little for each line to change and more for touching the application.
func (o Option) price() float64 {
	return cpu(&o.Summary.Mean) + 0.0002*float64(len(o.Set)) + [...]float64{Sweeper: 0.005, Application: 0.01, Behaviour: 1}[o.Kind]
}

// candidates returns the settings that leave the application's behaviour as it is.
func (s situation) candidates() []Remedy {
	var remedies []Remedy
	for _, hz := range []int{0, 20, 50, 100, 200, 500} {
		for _, effort := range []int{0, 3, 6, 10} {
			remedies = append(remedies, s.tuning(hz, effort), s.separateDB().and(s.tuning(hz, effort)))
		}
	}
	remedies = append(append(remedies, s.sweepers()...), s.atTheLimit()...)
	return slices.DeleteFunc(remedies, func(r Remedy) bool { return r.Kind > Application })
}

func (t trials) plan(baseline *sim.Result, targets []sim.Bound) (*Plan, error) {
	p, err := t.search(baseline, targets, 0.3)
	if err != nil {
		return nil, err
	}
	// What memory it would take is found by letting it have all it wants.
	unlimited := Remedy{Set: []string{"maxmemory=0"}}
	free, err := t.try([]Remedy{p.Remedy.and(unlimited)}, t.share(0.05))
	if err != nil {
		return nil, err
	}
	if !p.Met && baseline.Limit != nil {
		roomy := trials{t.ctx, free[0].Scenario, t.options}
		raised, err := roomy.search(free[0].Result, targets, 0.15)
		if err != nil {
			return nil, err
		}
		if raised.Met {
			p, free[0].Result = raised, raised.Result
			p.RaisesLimit = true
		}
	}
	const headroom, mebibyte = 1.05, 1 << 20
	p.MaxMemoryBytes = int64(math.Ceil(headroom*peak(&free[0].Summary.P95)/mebibyte)) * mebibyte
	return p, nil
}

// search screens every candidate with one run, then confirms the cheapest with all.
func (t trials) search(baseline *sim.Result, targets []sim.Bound, share float64) (*Plan, error) {
	p := &Plan{Targets: targets, Result: baseline, Met: meets(baseline, targets)}
	if p.Met {
		return p, nil
	}
	once := t.share(share)
	once.Runs = 1
	screened, err := t.try(situation{baseline}.candidates(), once)
	p.Tried = len(screened)
	screened = slices.DeleteFunc(screened, func(o Option) bool { return err != nil || !meets(o.Result, targets) })
	slices.SortStableFunc(screened, func(a, b Option) int { return cmp.Compare(a.price(), b.price()) })
	for _, candidate := range screened {
		confirmed, err := t.try([]Remedy{candidate.Remedy}, t.share(0))
		if err != nil {
			return nil, err
		}
		if meets(confirmed[0].Result, targets) {
			p.Option, p.Met = confirmed[0], true
			p.judge(baseline)
			break
		}
	}
	return p, err
}
