package sim

import (
	"iter"

	"github.com/ttlsim/ttlsim/engine"
)

// The side-index pattern keeps a sorted set of deadlines beside each collection, and a client
// deletes what is due. The server does not know that those members are dead, so the player
// reports them.

func (c *client) sideKey(n uint64) engine.Key { return c.e.Numbered(c.class, engine.MaxNumber-n) }

// overdue yields the members of key number n whose deadline in the side index has passed.
func (c *client) overdue(n uint64, cause engine.Cause) iter.Seq2[engine.MemberID, *engine.Removal] {
	return func(yield func(engine.MemberID, *engine.Removal) bool) {
		index := c.peek(c.sideKey(n))
		if index == nil {
			return
		}
		members := c.peek(c.e.Numbered(c.class, n))
		for _, entry := range index.UpToScore(float64(c.e.Now() - 1)) {
			r := &engine.Removal{
				Deadlines: []engine.Millis{engine.Millis(entry.Text().Score)}, KeyDeadline: engine.Never, Bytes: entry.Bytes(), Weight: c.stride,
				Class: c.class, Cause: cause, Dead: true, Member: true,
			}
			if members != nil {
				if m, ok := members.Stored(entry.ID()); ok {
					r.Bytes += m.Bytes()
				}
			}
			if !yield(entry.ID(), r) {
				return
			}
		}
	}
}

// peek returns a live collection, or nil.
func (c *client) peek(key engine.Key) *engine.Collection {
	if en, ok := c.db.Peek(key); ok && !en.Dead() {
		return en.Collection()
	}
	return nil
}

func (p *player) cleanSideIndexes(c *client, keys uint64) {
	var due []engine.MemberID
	for n := uint64(1); n <= keys; n++ {
		if c.peek(c.sideKey(n)) == nil {
			continue
		}
		c.counts.cleanupCommands += c.stride
		due = due[:0]
		for id, r := range c.overdue(n, engine.ByScan) {
			if due = append(due, id); p.onRemove != nil {
				p.e.PeakMemory()
				p.onRemove(r)
			}
		}
		if len(due) == 0 {
			continue
		}
		c.counts.cleanupCommands += 2 * c.stride
		for _, key := range [...]engine.Key{c.e.Numbered(c.class, n), c.sideKey(n)} {
			if members := c.peek(key); members != nil {
				for _, id := range due {
					if m, ok := members.Peek(id); ok {
						members.Remove(m, engine.Deleted)
					}
				}
				members.Done()
			}
		}
	}
}

func (p *player) dropSideIndex(c *client, n uint64) {
	for _, r := range c.overdue(n, engine.Deleted) {
		if p.onRemove != nil {
			p.onRemove(r)
		}
	}
	c.db.Delete(c.sideKey(n), engine.Deleted)
}

// dead yields everything that is past its deadline but still stored.
func (p *player) dead() iter.Seq[*engine.Removal] {
	return func(yield func(*engine.Removal) bool) {
		for r := range p.e.Dead() {
			if !yield(r) {
				return
			}
		}
		for i := range p.clients {
			c := &p.clients[i]
			for n := uint64(1); c.SideIndex > 0 && n <= c.lastIndexed; n++ {
				for _, r := range c.overdue(n, engine.Deleted) {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}
