package play

import (
	"cmp"
	"math"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

func (p *Player) prefetchMembers(ops []traffic.Op) {
	var members *engine.Collection
	var of engine.Key
	for i := range ops {
		if op := &ops[i]; op.Kind == traffic.MemberWrite || op.Kind == traffic.MemberRead {
			if members == nil || p.keys[i] != of {
				members, of = peek(&p.clients[op.Index], p.keys[i], engine.Entry.Collection), p.keys[i]
			}
			if members != nil {
				members.Prefetch(p.Engine.NumberedMember(uint64(op.Arg)))
			}
		}
	}
	p.Engine.Fetch()
}

// peek returns a live key's value, or nil.
func peek[V any](c *client, key engine.Key, value func(engine.Entry) *V) *V {
	if en, ok := c.db.Peek(key); ok && !en.Dead() {
		return value(en)
	}
	return nil
}

// A write is some members on their way to one key.
type write struct {
	key         engine.Key
	number      uint64
	label       engine.Label
	deadline    engine.Millis // the key's, if it is new or renewed
	renew       bool
	old         bool // it was long ago, so its table has finished rehashing
	first, last int64
	from        engine.Millis // when the members' TTLs start
}

// open returns a value for writing, which is made if need be.
func open[V any](c *client, w *write, value func(engine.Entry) *V, create func(engine.Key, engine.Label, engine.Millis) *V) *V {
	en, ok := c.db.Lookup(w.key, engine.Write)
	if !ok {
		return create(w.key, w.label, w.deadline)
	}
	if w.renew {
		en = en.SetDeadline(w.deadline)
	}
	return value(en)
}

func (c *client) putMembers(w write) {
	w.label.Len = c.Key.Len(c.nameDigits(w.number))
	n, first, last, from := w.number, w.first, w.last, w.from
	most := cmp.Or(c.MaxMembers, math.MaxInt64)
	switch c.Type {
	case profile.SortedSet:
		set := open(c, &w, engine.Entry.SortedSet, c.db.NewSortedSet)
		if set.Len() == 0 && c.writesWhole() {
			set.WrittenWhole(min(last-first+1, most))
		}
		for member := first; member <= last; member++ {
			c.score(set, n, member, c.ScoreAt(from))
			set.Trim(most)
		}
		if w.old {
			set.FinishRehash()
		}
		set.Done()
	case profile.List:
		list := open(c, &w, engine.Entry.List, c.db.NewList)
		for member := first; member <= last; member++ {
			list.Push(c.element(n, member))
			list.Trim(most)
		}
		list.Done()
	case profile.Stream:
		stream := open(c, &w, engine.Entry.Stream, c.db.NewStream)
		for member := first; member <= last; member++ {
			stream.Add(from, profile.Text{Len: int64(len(traffic.StreamField))}, c.element(n, member))
			stream.Trim(most)
		}
		stream.Done()
	default:
		c.putInCollection(&w)
	}
}

// writesWhole reports whether its collections are written at once, and their members go only with the key.
func (c *client) writesWhole() bool { return c.MemberWrites == 0 && !c.HasMemberTTL() }

func (c *client) score(set *engine.SortedSet, n uint64, member int64, score float64) {
	set.Put(c.e.NumberedMember(uint64(member)), c.memberShape(profile.SortedSet, c.Names.Name(n, member), profile.ScoreText(score)), score)
}

func (c *client) putInCollection(w *write) {
	members := open(c, w, engine.Entry.Collection, func(key engine.Key, label engine.Label, deadline engine.Millis) *engine.Collection {
		return c.db.NewCollection(key, c.Type, label, deadline)
	})
	if members.Len() == 0 && c.writesWhole() {
		members.WrittenWhole(w.last - w.first + 1)
	}
	members.Reserve(w.last-w.first+1, c.SideIndex == 0 && c.HasMemberTTL())
	var index *engine.SortedSet
	for member := w.first; member <= w.last; member++ {
		if member < w.last && (member-w.first)%prefetchOps == 0 && members.Len() > 10_000 {
			for ahead := member; ahead <= min(w.last, member+prefetchOps-1); ahead++ {
				members.Prefetch(c.e.NumberedMember(uint64(ahead)))
			}
			c.e.Fetch()
		}
		deadline := c.MemberDeadline(w.from)
		if w.old && deadline < c.e.Now() {
			continue
		}
		if c.SideIndex > 0 && deadline != engine.Never {
			if index == nil {
				index = c.openSideIndex(*w)
			}
			c.score(index, w.number, member, float64(deadline))
			deadline = engine.Never
		}
		members.Put(c.e.NumberedMember(uint64(member)), c.memberShape(c.Type, c.Names.Name(w.number, member), c.valueText(c.FieldLen(w.number, member))), deadline)
	}
	if w.old {
		members.FinishRehash()
	}
	if members.Done(); index != nil {
		index.Done()
	}
}

func (c *client) writeMember(key engine.Key, n uint64, member int64) {
	if c.admitted() {
		c.counts.MemberWrites += c.stride
		c.putMembers(write{key: key, number: n, first: member, last: member, from: c.e.Now(), deadline: c.Deadline(c.e.Now())})
	}
}

func (c *client) readMember(key engine.Key, n uint64, member int64) {
	c.e.MakeRoom()
	c.counts.MemberReads += c.stride
	id, found := c.e.NumberedMember(uint64(member)), false
	if en, ok := c.db.Lookup(key, engine.Read); ok {
		if c.Sliding {
			en = en.SetDeadline(c.Deadline(c.e.Now()))
		}
		found = hasMember(en, id)
	}
	if c.SideIndex > 0 {
		if en, ok := c.db.Lookup(c.sideKey(n), engine.Read); ok {
			deadline, tracked := en.SortedSet().Score(id)
			found = found && !(tracked && engine.Millis(deadline) < c.e.Now())
		}
	}
	if found {
		c.counts.MemberHits += c.stride
	}
}

// hasMember is a read of one member. In a list or a stream that is the newest.
func hasMember(en engine.Entry, id engine.MemberID) (found bool) {
	switch v := en.Value().(type) {
	case *engine.SortedSet:
		_, found = v.Score(id)
	case *engine.Collection:
		before := v.Len()
		if _, found = v.Lookup(id); v.Len() != before {
			v.Done()
		}
	default:
		found = true
	}
	return found
}
