package fit

import (
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/model"
)

// check simulates the scenario for as long as the two INFOs were apart, corrects its caches, and
// reports each figure that still disagrees.
func (f *fitter) check() error {
	r := f.Rates
	if r == nil || r.NewKeys == nil || len(f.cohorts) == 0 {
		return nil
	}
	seconds := min(max(r.Seconds, 10), 300)
	var trial *Trial
	for corrections := 0; ; corrections++ {
		var err error
		if trial, err = f.try(f.head(time.Duration(seconds)*time.Second) + f.workloads()); err != nil {
			return err
		}
		if trial == nil {
			f.claim(model.Claim{Of: "check", Basis: model.Assumed}, "The scenario is too large to simulate quickly, so it was not checked against INFO.")
			return nil
		}
		if corrections == 2 || !f.correctCaches(trial, seconds) {
			break
		}
	}
	// A count may be off by chance, on either side, and expiry's also by as much as the dead swing.
	agrees := func(simulated, counted, swing float64) bool {
		chance := 4 * math.Sqrt(max(simulated, counted)*(trial.Scale/seconds+1/r.Seconds))
		return math.Abs(simulated-counted) <= 0.1*counted+chance+(swing+10)/min(seconds, r.Seconds)
	}
	agreed := true
	disagree := func(what string, simulated, counted float64, affects []string) {
		agreed = false
		f.claim(model.Claim{Of: "check", Basis: model.Unknown, Affects: affects, Capture: captureDumps},
			"INFO counts %s %s, but the scenario has %s.", number(counted), what, number(simulated))
	}
	swing := 2 * float64(f.DeadKeys)
	for _, c := range f.cohorts { // keys that have yet to lapse may begin to
		if c.life.shape != steady {
			swing += c.Left.Sorted().Below(1000 * seconds)
		}
	}
	if !agrees(trial.NewKeys, *r.NewKeys, 0) && trial.NewKeys < *r.NewKeys {
		disagree("new keys a second", trial.NewKeys, *r.NewKeys, ofMemory)
	}
	if !agrees(trial.Expired, r.Expired, swing) {
		disagree("expired keys a second", trial.Expired, r.Expired, ofDead)
	}
	if !agrees(trial.Evicted, r.Evicted, swing) && trial.Evicted < r.Evicted {
		disagree("evictions a second", trial.Evicted, r.Evicted, []string{"evicted-keys", "hit-ratio"})
	}
	if simulated, counted := trial.Hits/max(trial.Reads, 1e-9), 1-r.Misses/r.Reads; r.Reads > 0 && math.Abs(simulated-counted) > 0.03+2*math.Sqrt(trial.Scale/r.Reads/seconds) {
		disagree("hits in a hundred reads", 100*simulated, 100*counted, []string{"hit-ratio"})
	}
	if agreed {
		f.claim(model.Claim{Of: "check", Basis: model.Measured}, "Simulated for %s s, the scenario agrees with INFO on new keys, expiry, eviction and hits.", number(seconds))
	}
	return nil
}

// correctCaches resizes the pools of the caches under eviction, whose formula is only near, so that
// they miss as often as INFO says. It reports whether that changed anything.
func (f *fitter) correctCaches(trial *Trial, seconds float64) (changed bool) {
	r := f.Rates
	excess := (trial.Reads-trial.Hits)/max(trial.Reads, 1e-9)*r.Reads - r.Misses
	caches := slices.DeleteFunc(slices.Clone(f.cohorts), func(c *cohort) bool { return !c.fills || c.habit != leaves || !f.evicts(c) })
	if math.Abs(excess) < r.Reads*(0.003+math.Sqrt(trial.Scale/r.Reads/seconds)) {
		return false
	}
	for _, c := range caches {
		c.rate = min(max(c.rate-excess/float64(len(caches)), c.rate/2), 0.99*c.reads)
		_, c.pool, _ = f.cacheFit(c).sized(c.zipf)
	}
	return len(caches) > 0
}
