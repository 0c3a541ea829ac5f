package expire

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/keyspace"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// Members expire in one of two ways. Redis keeps collections in order of their first deadline, and
// takes up to a quota. Valkey runs the key cycle's sweep over them.

type memberExpiry struct {
	nextDB  int
	streak  int64 // in order: members reclaimed since a call last had quota to spare
	goFirst bool  // sampled: before the keys
}

const (
	membersPerSecond = 10_000 // for each call of a tick
	streakToEscalate = 1_000_000
	maxEscalation    = 32
)

func (c *Cycle) ordersMembers() bool  { return c.keys.Listed > 0 && !c.keys.Profile.Members.Sampled }
func (c *Cycle) samplesMembers() bool { return c.keys.Listed > 0 && c.keys.Profile.Members.Sampled }

// expireMembersInOrder is called for every database that the key cycle passes, empty or not, but
// stays with one until its backlog is gone.
func (c *Cycle) expireMembersInOrder() {
	m, quota := &c.members, int64(membersPerSecond/c.Hz)
	if !c.fast {
		quota *= min(max(m.streak/streakToEscalate, 1), maxEscalation)
	}
	order := keyspace.OrderOf(&c.keys.DBs[m.nextDB])
	if c.pacer.withinQuota(quota, func(quota int64) (int64, time.Duration) { return c.reclaimInOrder(order, quota) }) {
		m.streak += quota
		return
	}
	if m.streak, m.nextDB = 0, m.nextDB+1; m.nextDB == len(c.keys.DBs) {
		m.nextDB = 0
	}
	order.NextPart()
}

func (c *Cycle) reclaimInOrder(order *keyspace.Order, quota int64) (reclaimed int64, took time.Duration) {
	if order.Len() == 0 {
		return 0, 0
	}
	for due := range order.Due() {
		each := due.ExpiryCost()
		members, collections := c.pacer.removeDead(due, quota-reclaimed)
		took += time.Duration(members)*each + time.Duration(collections)*c.keys.Costs.Examine
		due.ListExactly()
		due.Done()
		if reclaimed += members; reclaimed >= quota {
			break
		}
	}
	return reclaimed, took
}

// visitKeysAndMembers has keys and members share a cycle, and take turns going first.
func (c *Cycle) visitKeysAndMembers() {
	m, dbs := &c.members, c.keys.InUse
	if m.goFirst = !m.goFirst; !m.goFirst {
		c.visitDatabases()
	}
	for range dbs {
		if c.pacer.outOfTime {
			return
		}
		m.nextDB = (m.nextDB + 1) % len(dbs)
		if listed := keyspace.TablesOf(dbs[m.nextDB]).WithMemberTTL; listed.Len() > 0 {
			c.turn(table{dbs[m.nextDB], listed, true})
		}
	}
	if m.goFirst {
		c.visitDatabases()
	}
}

// visitSampledBucket takes dead members from the collections in the cursor's bucket, and reports
// whether the sweep has reached the table's end. The cursor stays if one may have more.
func (c *Cycle) visitSampledBucket(t table, w *keyspace.Walk, seen *tally) (atEnd bool) {
	quota, before, more := int64(4*c.keysPerRound()), len(w.Found), false
	next := w.OneBucket(t.Index, slots.Pos(t.Cursor), true)
	for _, s := range w.Found[before:] {
		if s.Deadline() >= c.keys.Clock.Now() {
			continue
		}
		due := keyspace.CollectionAt(t.db, s)
		if n, cost := due.RemoveDueWindows(quota); n > 0 && !w.Rides(s) {
			seen.add(tally{expired: 1, cost: cost})
			more = n == quota
		}
		due.Done()
	}
	if !more {
		t.Cursor = uint64(next)
	}
	return !more && next == 0
}
