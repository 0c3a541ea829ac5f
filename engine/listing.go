package engine

import (
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// Redis does not move a hash in its order for a change of first deadline smaller than this.
const hashListingSlack Millis = 4000

// listing is a collection's place on its database's list for member expiry.
type listing struct {
	listedAt Millis // the deadline under which it is listed, or Never
	wantedAt Millis // likewise, once the batch in hand is done
	latest   Millis
	retimed  bool // the batch changed an existing member's TTL

	// Valkey only.
	releasedTo Millis // the end of the last window of deadlines that fell due
	windowPeak int64  // the members with a TTL at that moment
}

// orderedCollections is Redis's list: collections by their first deadline.
type orderedCollections struct {
	parts []orderedPart
	count int64
	next  int
}

type orderedPart struct {
	queue
	count int64
}

func (db *DB) orderedPartAt(pos slots.Pos) *orderedPart {
	if len(db.ordered.parts) == 1 {
		return &db.ordered.parts[0]
	}
	return &db.ordered.parts[pos/db.all.partSpan]
}

func (c *Collection) slack() Millis {
	if c.contents.Kind == profile.Hash {
		return hashListingSlack
	}
	return 1
}

func (c *Collection) noteDeadline(deadline Millis) {
	c.latest = max(c.latest, deadline)
	if c.wantedAt-deadline >= c.slack() {
		c.wantedAt = deadline
	}
}

func (c *Collection) firstDeadline() Millis {
	if c.contents.WithTTL == 0 {
		return Never
	}
	if int64(c.order.len()) > c.contents.WithTTL {
		c.first() // drops the entries that no longer hold
	}
	return Millis(c.order.lowest().rank)
}

// relist brings the list up to date after a batch.
func (c *Collection) relist() {
	if !c.contents.HadTTL {
		return
	}
	sampled := c.db.e.profile.Members.Sampled
	if sampled || c.retimed {
		if first := c.firstDeadline(); sampled || first-c.wantedAt >= c.slack() {
			c.wantedAt = first
		}
		c.retimed = false
	}
	switch {
	case c.wantedAt == c.listedAt:
	case c.wantedAt == Never:
		c.unlist()
	default:
		c.list()
	}
}

func (c *Collection) list() {
	db, e := c.db, c.db.e
	if c.listedAt == Never {
		c.countListed(1)
	}
	c.listedAt = c.wantedAt
	if e.profile.Members.Sampled {
		item := e.newSlot(c.key, e.classes[c.key.class].object, c.listedAt)
		ref, _ := db.sampledSlots.Add(item)
		*ref.Slot() = item
		return
	}
	part := db.orderedPartAt(c.key.pos)
	part.push(queued{int64(c.listedAt), uint64(c.id)})
	if part.cluttered(part.count) {
		part.tidy(func(q queued) bool { return part.listed(e, q) != nil })
	}
}

func (c *Collection) unlist() {
	if c.listedAt == Never {
		return
	}
	c.listedAt = Never
	c.countListed(-1)
	if ref, ok := c.db.sampledSlots.Find(c.key.pos); ok {
		c.db.sampledSlots.Delete(ref)
	}
}

func (c *Collection) countListed(n int64) {
	db := c.db
	db.e.expiry.members.collections += n
	if db.e.profile.Members.Sampled {
		db.sampled.use(c.key.pos, c.weight)
		db.sampled.add(c.key.pos, n*c.weight)
	} else {
		db.ordered.count += n * c.weight
		db.orderedPartAt(c.key.pos).count += n
	}
}

// listed returns the collection that a queue entry is for, or nil if the entry no longer holds.
func (p *orderedPart) listed(e *Engine, q queued) *Collection {
	c := e.collections.at(uint32(q.id))
	if int64(c.listedAt) != q.rank || c.db.orderedPartAt(c.key.pos) != p {
		return nil
	}
	return c
}
