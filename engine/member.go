package engine

import (
	"math"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A MemberShape is the size of a member that has no real name.
type MemberShape uint32

// namedMember marks a member whose size follows from its MemberText.
const namedMember MemberShape = 0

// MemberShape returns the shape of a member. The value is a hash field's value or a score.
func (e *Engine) MemberShape(kind profile.Kind, name, value profile.Text) MemberShape {
	size := e.profile.Collections.Member(kind, name, value)
	if size.Longest > int64(max(e.config.HashListpack.ValueBytes, e.config.SetListpack.ValueBytes, 4096)) {
		size.Longest, size.Compact = math.MaxInt32, size.Table[0].Used // never compact, so size classes suffice
	}
	id, ok := e.memberShapeOf[size]
	if !ok {
		id = MemberShape(len(e.memberSizes))
		e.memberSizes, e.memberShapeOf[size] = append(e.memberSizes, size), id
	}
	return id
}

// MemberText is a member's real content.
type MemberText struct {
	Name, Value string
	Score       float64
	Serial      uint64 // rises in the order in which members were added
}

// A MemberID identifies a member within a collection.
type MemberID struct{ pos slots.Pos }

// NumberedMember returns the identity of member n.
func (e *Engine) NumberedMember(n uint64) MemberID { return MemberID{slots.Mix(n ^ e.seed)} }

// NamedMember returns the identity of the member of that name.
func (e *Engine) NamedMember(name string) MemberID { return e.NumberedMember(xxhash.Sum64String(name)) }

// A Member is a stored member. It is valid until one is added to or removed from its collection.
type Member struct {
	c   *Collection
	ref slots.Ref
}

// A member's Meta is its deadline above its shape. Real servers take deadlines up to 2^46 ms or
// beyond, so a MemberText's slot holds a clamped one and the exact one is kept beside the text.
type memberText struct {
	MemberText
	deadline Millis
}

// ID returns the member's identity.
func (m Member) ID() MemberID { return MemberID{m.ref.Slot().Pos} }

func (m Member) shape() MemberShape { return MemberShape(shapeID(*m.ref.Slot())) }

func (m Member) hasText() bool {
	return m.shape() == namedMember || m.c.contents.Kind == profile.SortedSet
}

func (m Member) text() *memberText { return m.c.db.e.memberTexts.at(m.ref.Side().Object) }

// Text returns the content of a named member, or the score of any sorted set's member.
func (m Member) Text() MemberText { return m.text().MemberText }

func (m Member) hasTTL() bool { return deadlineOf(*m.ref.Slot()) != farthest }

// Deadline returns the member's deadline, or Never.
func (m Member) Deadline() Millis {
	switch {
	case !m.hasTTL():
		return Never
	case m.hasText():
		return m.text().deadline
	}
	return deadlineOf(*m.ref.Slot())
}

// Dead reports whether the member is past its deadline.
func (m Member) Dead() bool { return deadlineOf(*m.ref.Slot()) < m.c.db.e.now }

// size returns the member's size, which is valid until the next call.
func (m Member) size() *profile.MemberSize {
	e, shape := m.c.db.e, m.shape()
	if shape == namedMember {
		text, kind := m.text(), m.c.contents.Kind
		value := profile.TextOf(text.Value)
		if kind == profile.SortedSet {
			value = scoreText(text.Score)
		}
		e.memberSizes[namedMember] = e.profile.Collections.Member(kind, profile.TextOf(text.Name), value)
	}
	return &e.memberSizes[shape]
}

func scoreText(score float64) profile.Text {
	if score == math.Trunc(score) && math.Abs(score) < 1<<62 {
		return profile.Text{Integer: true, Number: int64(score)}
	}
	return profile.Text{Len: int64(len(strconv.FormatFloat(score, 'g', -1, 64)))}
}

// Bytes returns what the member adds to its collection's memory.
func (m Member) Bytes() int64 { return m.c.contents.Share(m.size(), m.hasTTL()) }

// rank is the member's place in its collection's queue: its deadline, or its score as an integer
// that sorts the same way.
func (m Member) rank() int64 {
	if m.c.contents.Kind != profile.SortedSet {
		return int64(deadlineOf(*m.ref.Slot()))
	}
	return scoreRank(m.text().Score)
}

func scoreRank(score float64) int64 {
	if score == 0 {
		return 0 // -0 too
	}
	bits := int64(math.Float64bits(score))
	return bits ^ bits>>63&math.MaxInt64
}

func (m Member) removal(size *profile.MemberSize, cause Cause) *Removal {
	c, deadline := m.c, deadlineOf(*m.ref.Slot())
	r := &c.db.e.removal
	r.Deadlines, r.KeyDeadline = append(r.Deadlines[:0], deadline), c.object.deadline
	r.Bytes, r.Weight, r.Class = c.contents.Share(size, deadline != farthest), c.weight, c.key.class
	r.Cause, r.Dead, r.Member = cause, deadline < c.db.e.now, true
	return r
}
