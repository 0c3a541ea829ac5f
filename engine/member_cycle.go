package engine

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// memberExpiry is what the active expiry of members remembers between cycles.
type memberExpiry struct {
	collections int64 // on any database's list
	nextDB      int

	streak int64 // Redis: members reclaimed since a call last had quota to spare
	owed   int64 // Redis, scaled run: members reclaimed ahead of the quota

	goFirst bool // Valkey: before the keys
}

const (
	membersPerSecond = 10_000 // for each call of a tick
	streakToEscalate = 1_000_000
	maxEscalation    = 32
)

// expireMembersInOrder is Redis's way. It is called for every database that the key cycle
// passes, empty or not, but stays with one until its backlog is gone.
func (c *cycle) expireMembersInOrder() {
	e, m := c.e, &c.e.expiry.members
	quota := int64(membersPerSecond / e.Hz())
	if !c.fast {
		quota *= min(max(m.streak/streakToEscalate, 1), maxEscalation)
	}
	db := &e.dbs[m.nextDB]
	if db.ordered.count > 0 && m.owed < quota {
		m.owed += c.reclaimInOrder(db, quota-m.owed)
	}
	if m.owed >= quota {
		m.owed -= quota
		m.streak += quota
		return
	}
	m.owed, m.streak = 0, 0
	if m.nextDB++; m.nextDB == len(e.dbs) {
		m.nextDB = 0
	}
	if len(db.ordered.parts) > 1 {
		db.ordered.next = (db.ordered.next + 1) % len(db.ordered.parts)
	}
}

// reclaimInOrder deletes dead members up to the quota, from the next part that has any listed.
func (c *cycle) reclaimInOrder(db *DB, quota int64) (reclaimed int64) {
	e, o := c.e, &db.ordered
	for o.parts[o.next].count == 0 {
		o.next = (o.next + 1) % len(o.parts)
	}
	part, took := &o.parts[o.next], time.Duration(0)
	var buffer [32]queued
	for reclaimed < quota && Millis(part.lowest().rank) < e.now {
		batch := buffer[:0]
		for len(batch) < len(buffer) && Millis(part.lowest().rank) < e.now {
			batch = append(batch, part.pop())
		}
		e.prefetchCollections(batch)
		for _, q := range batch {
			switch due := part.listed(e, q); {
			case due == nil:
			case reclaimed >= quota:
				part.push(q)
			default:
				n, cost := due.reclaim(quota - reclaimed)
				reclaimed, took = reclaimed+n, took+cost
			}
		}
	}
	e.spend(took)
	c.unscaled += took
	return reclaimed
}

func (e *Engine) prefetchCollections(batch []queued) {
	sum := uint64(0)
	for _, q := range batch {
		sum += e.collections.at(uint32(q.id)).touch()
	}
	for _, q := range batch {
		if c := e.collections.at(uint32(q.id)); c.listedAt != Never {
			sum += uint64(c.object.bytes) + c.object.Version
			c.Prefetch(MemberID{slots.Pos(c.order.lowest().id) % end})
		}
	}
	e.touched += sum
	e.Fetch()
}

// reclaim deletes a listed collection's dead members, up to a quota, and lists it anew.
func (c *Collection) reclaim(quota int64) (reclaimed int64, took time.Duration) {
	e := c.db.e
	each := e.profile.Costs.ExpireMember
	if !c.Compact() {
		each = e.profile.Costs.ExpireField.At(max(c.Len(), c.table.buckets/2)) // a drained table is no smaller
	}
	if c.weight > 1 {
		quota = (quota + c.weight - 1) / c.weight
	}
	reclaimed = c.weight * c.RemoveDead(e.now, quota, ByCycle)
	took = time.Duration(reclaimed)*each + time.Duration(c.weight)*e.expiry.visitCost
	c.unlist()
	c.wantedAt = c.firstDeadline()
	c.Done()
	return reclaimed, took
}

// visitKeysAndMembers is Valkey's way: keys and members share a cycle, and take turns going first.
func (c *cycle) visitKeysAndMembers() {
	e, m := c.e, &c.e.expiry.members
	if m.goFirst = !m.goFirst; !m.goFirst {
		c.visitDatabases()
	}
	for range e.inUse {
		if c.outOfTime {
			return
		}
		m.nextDB = (m.nextDB + 1) % len(e.inUse)
		if db := e.inUse[m.nextDB]; db.sampled.keys > 0 {
			c.turn(db, &db.sampled)
		}
	}
	if m.goFirst {
		c.visitDatabases()
	}
}

// visitSampledBucket takes dead members from the hashes in the cursor's bucket, and reports
// whether the sweep has reached the table's end. The cursor stays if a hash may have more.
func (db *DB) visitSampledBucket(w *walk, t *tally) (atEnd bool) {
	e, x := db.e, &db.sampled
	quota := int64(4 * e.keysPerRound())
	seen, more := len(w.found), false
	next := w.oneBucket(x, slots.Pos(x.cursor), true)
	for _, s := range w.found[seen:] {
		if deadlineOf(s) >= e.now {
			continue
		}
		en, _ := db.find(s.Pos)
		c := en.Collection()
		cutoff := c.dueBefore()
		cost, each := c.rescanCost(), e.profile.Costs.ExpireMember
		if c.windowPeak > 0 {
			each *= 2 // it is in two hash tables
		}
		n := c.RemoveDead(cutoff, quota, ByCycle)
		if n > 0 && (w.scale == 1 || !isRider(s)) {
			t.expired++
			t.cost += cost + time.Duration(n)*each
			more = n == quota
		}
		c.Done()
	}
	if !more {
		x.cursor = uint64(next)
	}
	return !more && next == 0
}

// Past a vector's worth, Valkey groups a hash's deadlines in aligned windows, halved while they
// are crowded.
const (
	widestWindow    Millis = 8192
	narrowestWindow Millis = 16
)

// dueBefore returns the deadline before which Valkey will take members now. One in a window
// waits for the window's end.
func (c *Collection) dueBefore() Millis {
	now, first := c.db.e.now, c.firstDeadline()
	if first < c.releasedTo {
		return c.releasedTo
	}
	c.windowPeak = 0
	if c.contents.WithTTL <= profile.VectorIndexMembers {
		return now
	}
	windowEnd := first
	for width := widestWindow; width >= narrowestWindow; width /= 2 {
		windowEnd = first - first%width + width
		crowd := 0
		c.order.upTo(int64(windowEnd)-1, func(queued) bool { crowd++; return crowd <= profile.VectorIndexMembers })
		if crowd <= profile.VectorIndexMembers {
			break
		}
	}
	if windowEnd > now {
		return 0
	}
	c.releasedTo, c.windowPeak = windowEnd, c.contents.WithTTL
	return windowEnd
}

// rescanCost is why one huge hash drains in quadratic time on Valkey: each visit walks the
// window's table from the start, over the buckets that earlier visits emptied.
func (c *Collection) rescanCost() time.Duration {
	if c.windowPeak <= c.contents.WithTTL {
		return 0
	}
	emptied := float64(c.windowPeak-c.contents.WithTTL) / float64(c.windowPeak)
	return time.Duration(emptied * float64(profile.SevenSlots.Grown(c.windowPeak)) * float64(c.db.e.profile.Costs.RescanBucket))
}
