package census

import (
	"cmp"
	"math/bits"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// members is what is known of one key's members.
type members struct {
	count, longest int64
	words          bool // some name is not an integer
	sample         [32]member
	seen           uint64 // of all keys, to pick the sample by

	source, target layout

	timed                        *Tally // the key's, once a member has a TTL
	first, last                  engine.Millis
	dead, deadBytes, soonerBytes int64
}

type member struct {
	name, value profile.Text
	score       float64
}

// A layout is a value as one server would build it.
type layout struct {
	contents profile.Contents
	list     profile.ListLayout
}

// add returns what the member takes.
func (l *layout) add(s *profile.Sizer, kind profile.Kind, name, value profile.Text, timed bool) int64 {
	if kind == profile.List {
		return s.Push(&l.list, value)
	}
	if l.contents.Members == 0 {
		l.contents = profile.Empty(kind)
	}
	size := s.Collections.Member(kind, name, value)
	l.contents.Count(&size, timed, 1)
	if s.Fit(&l.contents, &size); timed {
		s.AllowTTLs(&l.contents)
	}
	return l.contents.Share(&size, timed)
}

// Member counts one member of the key in hand.
func (c *Census) Member(k *rdb.Key, m *rdb.Member) {
	t, kind, timed := &c.members, k.Type.Kind(), m.Deadline != engine.Never
	next := member{m.NameText(), m.Value, m.Score}
	if t.longest = max(t.longest, next.name.Len); kind != profile.SortedSet {
		t.longest = max(t.longest, m.Value.Len)
	} else if m.Value.Len == 0 {
		next.value = profile.ScoreText(m.Score)
	}
	t.words = t.words || !next.name.Integer
	t.keep(next)
	bytes := t.target.add(c.setup.Target, kind, next.name, next.value, timed && c.setup.Target.Members.Expire(kind))
	if c.setup.Source != c.setup.Target {
		t.source.add(c.setup.Source, kind, next.name, next.value, timed)
	}
	if timed {
		c.timedMember(k, m.Deadline, bytes)
	}
}

// keep gives each member the same chance of being in the sample.
func (t *members) keep(m member) {
	const scatter = 0x9e3779b97f4a7c15
	t.count, t.seen = t.count+1, t.seen+1
	at := uint64(t.count - 1)
	if at >= uint64(len(t.sample)) {
		at, _ = bits.Mul64(t.seen*scatter, uint64(t.count))
	}
	if at < uint64(len(t.sample)) {
		t.sample[at] = m
	}
}

func (c *Census) timedMember(k *rdb.Key, deadline engine.Millis, bytes int64) {
	t, left := &c.members, c.timeLeft(deadline)
	t.first, t.last = min(cmp.Or(t.first, deadline), deadline), max(t.last, deadline)
	if left < 0 {
		t.dead, t.deadBytes = t.dead+1, t.deadBytes+bytes
	} else if deadline < k.Deadline {
		h := c.horizon(left)
		h.Members, h.Bytes, t.soonerBytes = h.Members+1, h.Bytes+bytes, t.soonerBytes+bytes
	}
	if c.timeLeft(k.Deadline) < 0 {
		return
	}
	if t.timed == nil {
		group := c.groupOf(k)
		group.TimedMembers = true
		t.timed = c.tree.find(k.Name).group(group)
	}
	t.timed.MemberLeft.Add(max(left, 0), 1)
}

func (t *members) form(kind profile.Kind) Form {
	switch {
	case kind == profile.Set && !t.words:
		return Integers
	case t.longest > int64(profile.DefaultLimits.HashListpack.ValueBytes):
		return Long
	}
	return Short
}

// sizes returns a key's memory as it is stored on the source, and once the target has loaded it.
func (c *Census) sizes(k *rdb.Key) (stored, fresh int64) {
	m, source, target := &c.members, c.setup.Source, c.setup.Target
	fresh = m.target.size(target, k, m.last-m.first)
	asStored := m.source
	if source == target {
		if asStored = m.target; !k.Type.Kind().Keyed() || asStored.contents.Encoding == k.Encoding {
			return fresh, fresh
		}
	}
	asStored.contents.Encoding = source.Collections.Nearest(k.Type.Kind(), k.Encoding)
	return asStored.size(source, k, m.last-m.first), fresh
}

func (l *layout) size(s *profile.Sizer, k *rdb.Key, span engine.Millis) int64 {
	nameLen, ttl := int64(len(k.Name)), k.Deadline != engine.Never
	var value profile.Size
	switch k.Type.Kind() {
	case profile.String:
		return s.StringKey(nameLen, k.Value, ttl).Used
	case profile.List:
		value = s.ListSize(&l.list)
	case profile.Stream:
		stream := profile.StreamLayout{Readers: k.Readers}
		for _, n := range k.Nodes {
			s.AddNode(&stream, 0, n)
		}
		value = s.StreamSize(&stream)
	default:
		value = s.SettledSize(&l.contents, int64(span))
	}
	return s.Key(nameLen, ttl).Used + value.Used
}

// takeStream counts a stream's entries, as if each had one value.
func (t *members) takeStream(nodes []profile.Node) {
	const entryOverhead = 10
	bytes := int64(0)
	for _, n := range nodes {
		t.count, bytes = t.count+n.Entries, bytes+n.Bytes
	}
	for i := range t.sample {
		t.sample[i] = member{value: profile.Text{Len: max(0, bytes/max(t.count, 1)-entryOverhead)}}
	}
}

// finish adds the members to their key's tally, and makes ready for the next key.
func (t *members) finish(kind profile.Kind, to *Tally) {
	to.Lengths.Add(t.count, 1)
	sample := t.sample[:min(t.count, int64(len(t.sample)))]
	for _, m := range sample {
		each := float64(t.count) / float64(len(sample))
		if to.Score = m.score; kind.Keyed() {
			to.Names.add(m.name, each)
		}
		if kind == profile.Hash || !kind.Keyed() {
			to.Values.add(m.value, each)
		}
	}
	t.count, t.longest, t.words, t.source, t.target, t.timed = 0, 0, false, layout{}, layout{}, nil
	t.first, t.last, t.dead, t.deadBytes, t.soonerBytes = 0, 0, 0, 0, 0
}
