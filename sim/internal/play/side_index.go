package play

import (
	"iter"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// The side-index pattern keeps a sorted set of deadlines beside each collection, and a client
// deletes what is due. The server does not know that those members are dead, so the player
// reports them.

func (c *client) sideKey(n uint64) engine.Key { return c.e.Numbered(c.class, engine.MaxNumber-n) }

func (c *client) openSideIndex(w write) *engine.SortedSet {
	if !c.isIndexed[w.number] {
		c.isIndexed[w.number], c.indexedKeys = true, append(c.indexedKeys, w.number)
	}
	w.key, w.label.Len = c.sideKey(w.number), w.label.Len+int64(len(traffic.SideSuffix))
	return open(c, &w, engine.Entry.SortedSet, c.db.NewSortedSet)
}

// indexed returns key number n and its side index. Either may be nil.
func (c *client) indexed(n uint64) (*engine.Collection, *engine.SortedSet) {
	return peek(c, c.e.Numbered(c.class, n), engine.Entry.Collection), peek(c, c.sideKey(n), engine.Entry.SortedSet)
}

// overdue yields the members of key number n whose deadline in the side index has passed.
func (c *client) overdue(n uint64, cause engine.Cause) iter.Seq2[engine.MemberID, *engine.Removal] {
	return func(yield func(engine.MemberID, *engine.Removal) bool) {
		members, index := c.indexed(n)
		if index == nil {
			return
		}
		for entry := range index.Ranks(0, index.Below(float64(c.e.Now()))) {
			r := &engine.Removal{
				Deadlines: []engine.Millis{engine.Millis(entry.Score)}, KeyDeadline: engine.Never, Bytes: index.Bytes(entry), Weight: c.stride,
				Class: c.class, Cause: cause, Dead: true, Member: true,
			}
			if members != nil {
				if m, ok := members.Stored(entry.ID); ok {
					r.Bytes += m.Bytes()
				}
			}
			if !yield(entry.ID, r) {
				return
			}
		}
	}
}

func (p *Player) cleanSideIndexes(c *client) {
	var due []engine.MemberID
	numbers := c.indexedKeys
	c.indexedKeys = numbers[:0]
	for _, n := range numbers {
		members, index := c.indexed(n)
		if index == nil {
			delete(c.isIndexed, n)
			continue
		}
		c.indexedKeys = append(c.indexedKeys, n)
		c.counts.CleanupCommands += c.stride
		due = due[:0]
		for id, r := range c.overdue(n, engine.ByScan) {
			if due = append(due, id); p.onRemove != nil {
				p.Engine.PeakMemory()
				p.onRemove(r)
			}
		}
		if len(due) == 0 {
			continue
		}
		c.counts.CleanupCommands += 2 * c.stride
		if members != nil {
			for _, id := range due {
				if m, ok := members.Peek(id); ok {
					members.Remove(m, engine.Deleted)
				}
			}
			members.Done()
		}
		for _, id := range due {
			if _, ok := index.Score(id); ok {
				index.Remove(id)
			}
		}
		index.Done()
	}
}

func (p *Player) dropSideIndex(c *client, n uint64) {
	for _, r := range c.overdue(n, engine.Deleted) {
		if p.onRemove != nil {
			p.onRemove(r)
		}
	}
	c.db.Delete(c.sideKey(n), engine.Deleted)
}

// Dead yields everything that is past its deadline but still stored.
func (p *Player) Dead() iter.Seq[*engine.Removal] {
	return func(yield func(*engine.Removal) bool) {
		for r := range p.Engine.Dead() {
			if !yield(r) {
				return
			}
		}
		for i := range p.clients {
			c := &p.clients[i]
			for _, n := range c.indexedKeys {
				for _, r := range c.overdue(n, engine.Deleted) {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}
