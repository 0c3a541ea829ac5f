package sim

import (
	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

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
	members.Reserve(last-first+1, c.SideIndex == 0 && c.HasMemberTTL())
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
