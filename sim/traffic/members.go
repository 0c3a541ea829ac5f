package traffic

import (
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// Members says how many members each of a workload's keys has, and what they are called. Both
// follow from the numbers of the key and the member, so a key that is written again has the same ones.
type Members struct {
	workload       *model.Workload
	lengths, sizes func(uint64) float64 // nil unless they vary
}

// MembersOf returns a workload's members.
func MembersOf(w *model.Workload) Members {
	m := Members{workload: w}
	if w.Lengths != nil {
		m.lengths = dist.Evenly(w.Lengths)
	}
	if w.MemberSizes != nil {
		m.sizes = dist.Evenly(w.MemberSizes)
	}
	return m
}

// Written returns how many members a write of key number n has.
func (m *Members) Written(n uint64) int64 {
	if m.lengths == nil {
		return m.workload.Members
	}
	return int64(min(max(m.lengths(n)+0.5, 1), 1e9))
}

// Name describes the name of a member of key number n.
func (m *Members) Name(n uint64, member int64) profile.Text {
	if m.sizes != nil {
		const apart = 1_000_003 // so that one key's names do not repeat the last one's
		return profile.Text{Len: int64(min(m.sizes(n*apart+uint64(member))+0.5, model.MaxValueBytes))}
	}
	pattern := m.workload.Member
	return profile.Text{Len: pattern.Len(model.Digits(uint64(member))), Integer: pattern.Integer(), Number: member}
}
