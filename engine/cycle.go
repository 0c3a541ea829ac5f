package engine

import (
	"time"
)

const (
	dbsPerCycle        = 16
	roundsPerTimeCheck = 16
	estimateWeight     = 0.05
)

// expiry is what the active cycle remembers between runs.
type expiry struct {
	paused   bool
	timedOut bool // the last cycle ran out of time
	nextDB   int
	members  memberExpiry
	lastFast time.Duration
	owed     time.Duration // in a scaled run, CPU time that a round took beyond its cycle's budget

	costKeys              int64 // the key count that the two costs below are for
	expireCost, visitCost time.Duration
}

// A cycle is one run of active expiry.
type cycle struct {
	e         *Engine
	fast      bool
	start     time.Duration
	budget    time.Duration
	outOfTime bool
	rounds    int

	examined, expired int
	scale             int64         // the largest among the tables visited
	unscaled          time.Duration // in a scaled run, how long the real cycle would have taken
}

// SetActiveExpiry turns the active cycle on or off.
func (e *Engine) SetActiveExpiry(on bool) { e.expiry.paused = !on }

func (e *Engine) extraEffort() int { return e.config.Effort - 1 }

func (e *Engine) keysPerRound() int { return 20 + 5*e.extraEffort() }

func (e *Engine) tolerancePercent() int { return e.profile.Cycle.TolerancePercent - e.extraEffort() }

func (e *Engine) fastBudget() time.Duration {
	return time.Duration(1000+250*e.extraEffort()) * time.Microsecond
}

func (e *Engine) slowCycle() {
	e.runCycle(false, time.Duration(25+2*e.extraEffort())*time.Second/time.Duration(100*e.Hz()))
}

func (e *Engine) wantsFastCycle() bool {
	return !e.expiry.paused && (e.expiry.timedOut ||
		e.profile.Cycle.FastOnEstimate && 100*e.stats.StaleEstimate >= float64(e.tolerancePercent()))
}

// beforeWaiting is the end of an event loop turn: it may run a fast cycle, and works out when
// traffic will next allow one.
func (e *Engine) beforeWaiting() {
	e.nextFast = never
	if !e.wantsFastCycle() {
		return
	}
	gap := 2 * e.fastBudget()
	if e.clock >= e.expiry.lastFast+gap {
		e.expiry.lastFast = e.clock
		e.runCycle(true, e.fastBudget())
	}
	if e.loopTurn > 0 && e.wantsFastCycle() {
		e.nextFast = max(e.clock, e.expiry.lastFast+(gap+e.loopTurn-1)/e.loopTurn*e.loopTurn)
	}
}

func (e *Engine) runCycle(fast bool, budget time.Duration) {
	if e.expiry.paused {
		return
	}
	c := cycle{e: e, fast: fast, start: e.clock, budget: budget, scale: 1}
	e.updateCosts()
	if e.expiry.owed > 0 {
		c.scale = e.scale
		c.spendScaled(0)
	}
	if e.profile.Members.Sampled && e.expiry.members.collections > 0 {
		c.visitKeysAndMembers()
	} else {
		c.visitDatabases()
	}
	e.expiry.timedOut = c.outOfTime

	ratio := 0.0
	if c.examined > 0 {
		ratio = float64(c.expired) / float64(c.examined)
		e.spend(e.profile.Costs.Cycle)
	}
	if c.examined > 0 || c.scale == 1 {
		e.stats.StaleEstimate += (ratio - e.stats.StaleEstimate) * estimateWeight / float64(c.scale)
	}
	if e.stats.StaleEstimate < 1e-30 {
		e.stats.StaleEstimate = 0 // decaying into denormal numbers would be slow
	}

	took := e.clock - c.start
	e.stats.CycleTime += took
	if e.scale > 1 {
		took = min(took, c.unscaled+e.profile.Costs.Cycle)
	}
	if c.outOfTime && took >= budget {
		e.stats.TimeCapCount++
	}
	e.stats.LongestCycle = max(e.stats.LongestCycle, took)
	e.noteStall(took, CycleStall)
}

// visitDatabases gives the databases their turns, carrying on from where the last cycle stopped.
func (c *cycle) visitDatabases() {
	e := c.e
	limit := dbsPerCycle
	if e.expiry.timedOut {
		limit = len(e.dbs)
	}
	for turns, served := 0, 0; turns < len(e.dbs) && served < limit && !c.outOfTime; turns++ {
		db := &e.dbs[e.expiry.nextDB]
		if e.expiry.nextDB++; e.expiry.nextDB == len(e.dbs) {
			e.expiry.nextDB = 0
		}
		if e.expiry.members.collections > 0 && !e.profile.Members.Sampled {
			c.expireMembersInOrder()
		}
		if db.expires.keys > 0 {
			served++
			seen := c.turn(db, &db.expires)
			c.examined += seen.examined
			c.expired += seen.expired
			continue
		}
		db.expires.avgTTL = 0
		c.rounds++
		if !e.profile.Cycle.SkipsIdleDBs {
			served++
		}
	}
}

// updateCosts follows the key count, in steps of about 3%.
func (e *Engine) updateCosts() {
	x := &e.expiry
	keys, _ := e.Keys()
	if drift := 32 * (keys - x.costKeys); x.costKeys == 0 || drift > x.costKeys || -drift > x.costKeys {
		x.costKeys = keys
		x.expireCost, x.visitCost = e.profile.Costs.Expire.At(keys), e.profile.Costs.Examine.At(keys)
	}
}

func (c *cycle) checkTime() {
	if c.e.clock-c.start > c.budget {
		c.outOfTime = true
	}
}

// spendScaled charges for many real rounds at once. What the budget cannot cover is left to
// later cycles, which would have run those rounds.
func (c *cycle) spendScaled(d time.Duration) {
	x := &c.e.expiry
	x.owed += d
	paid := min(x.owed, max(0, c.start+c.budget-c.e.clock))
	c.e.spend(paid)
	x.owed -= paid
	c.outOfTime = x.owed > 0
}
