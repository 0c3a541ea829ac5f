package sim

import (
	"iter"
	"math/bits"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

func (c *client) memberShape(kind profile.Kind, member int64, value profile.Text) engine.MemberShape {
	digits := model.Digits(uint64(member))
	lengths := uint64(value.Len)<<24 | uint64(kind)<<16 | uint64(bits.Len64(uint64(member)))<<8 | uint64(digits)
	if member <= 12 {
		lengths |= 1 << 20 // a ziplist has a shorter form for these
	}
	return engine.MemberShape(c.shapes.get(lengths, func() uint32 {
		name := profile.Text{Len: c.Member.Len(digits), Integer: c.Member.Integer(), Number: member}
		return uint32(c.e.MemberShape(kind, name, value))
	}))
}

func (p *player) prefetchMembers(ops []traffic.Op) {
	var members *engine.Collection
	var of engine.Key
	for i := range ops {
		if op := &ops[i]; op.Kind == traffic.MemberWrite || op.Kind == traffic.MemberRead {
			if members == nil || p.keys[i] != of {
				members, of = p.clients[op.Index].peek(p.keys[i]), p.keys[i]
			}
			if members != nil {
				members.Prefetch(p.e.NumberedMember(uint64(op.Arg)))
			}
		}
	}
	p.e.Fetch()
}

// open returns a collection for writing, which is made if need be. Renewing sets a fresh key TTL.
func (c *client) open(key engine.Key, kind profile.Kind, nameLen int64, deadline engine.Millis, renew bool) *engine.Collection {
	en, ok := c.db.Lookup(key, engine.Write)
	if !ok {
		return c.db.NewCollection(key, kind, "", nameLen, deadline)
	}
	if renew {
		en = en.SetDeadline(deadline)
	}
	return en.Collection()
}

// putMembers writes members first to last of key number n.
func (c *client) putMembers(key engine.Key, n uint64, first, last int64, from engine.Millis, renew bool) {
	nameLen, keyDeadline := c.Key.Len(c.nameDigits(n)), c.Deadline(from)
	members := c.open(key, c.Type, nameLen, keyDeadline, renew)
	var index *engine.Collection
	for member := first; member <= last; member++ {
		if member < last && (member-first)%prefetchOps == 0 && members.Len() > 10_000 {
			for ahead := member; ahead <= min(last, member+prefetchOps-1); ahead++ {
				members.Prefetch(c.e.NumberedMember(uint64(ahead)))
			}
			c.e.Fetch()
		}
		id, deadline := c.e.NumberedMember(uint64(member)), c.MemberDeadline(from)
		if c.SideIndex > 0 && deadline != engine.Never {
			if index == nil {
				c.lastIndexed = max(c.lastIndexed, n)
				index = c.open(c.sideKey(n), profile.SortedSet, nameLen+int64(len(traffic.SideSuffix)), keyDeadline, renew)
			}
			score := profile.Text{Integer: true, Number: int64(deadline)}
			index.Put(id, c.memberShape(profile.SortedSet, member, score), float64(deadline), engine.Never)
			deadline = engine.Never
		}
		members.Put(id, c.memberShape(c.Type, member, c.valueText(c.ValueLen())), 0, deadline)
	}
	members.Done()
	if index != nil {
		index.Done()
	}
}

func (c *client) writeMember(key engine.Key, n uint64, member int64) {
	if c.admitted() {
		c.counts.memberWrites += c.stride
		c.putMembers(key, n, member, member, c.e.Now(), false)
	}
}

func (c *client) readMember(key engine.Key, n uint64, member int64) {
	c.e.MakeRoom()
	c.counts.memberReads += c.stride
	id, found := c.e.NumberedMember(uint64(member)), false
	if en, ok := c.db.Lookup(key, engine.Read); ok {
		if c.Sliding {
			en = en.SetDeadline(c.Deadline(c.e.Now()))
		}
		members := en.Collection()
		before := members.Len()
		if _, found = members.Lookup(id); members.Len() != before {
			members.Done()
		}
	}
	if c.SideIndex > 0 {
		if en, ok := c.db.Lookup(c.sideKey(n), engine.Read); ok {
			entry, tracked := en.Collection().Peek(id)
			found = found && !(tracked && engine.Millis(entry.Text().Score) < c.e.Now())
		}
	}
	if found {
		c.counts.memberHits += c.stride
	}
}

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
