package traffic

import (
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// Members says how many members each of a workload's keys has, and how large they are. Both
// follow from the numbers of the key and the member, so a key that is written again has the same ones.
type Members struct {
	workload               *model.Workload
	lengths, sizes, values *dist.Table // nil unless they vary
}

// MembersOf returns a workload's members.
func MembersOf(w *model.Workload) Members {
	m := Members{workload: w}
	if w.Lengths != nil {
		m.lengths = dist.Tabulate(w.Lengths)
	}
	if w.MemberSizes != nil {
		m.sizes = dist.Tabulate(w.MemberSizes)
	}
	if _, fixed := w.Value.(dist.Fixed); !fixed && w.Type == profile.Hash {
		m.values = dist.Tabulate(w.Value)
	}
	return m
}

// Written returns how many members a write of key number n has.
func (m *Members) Written(n uint64) int64 {
	if m.lengths == nil {
		return m.workload.Members
	}
	return int64(min(max(m.lengths.Evenly(n)+0.5, 1), 1e9))
}

// Name describes the name of a member of key number n.
func (m *Members) Name(n uint64, member int64) profile.Text {
	if m.sizes != nil {
		return profile.Text{Len: sizeOf(m.sizes, n, member)}
	}
	pattern := m.workload.Member
	member += m.workload.FirstMember
	return profile.Text{Len: pattern.Len(model.Digits(uint64(member))), Integer: pattern.Integer(), Number: member}
}

func sizeOf(sizes *dist.Table, n uint64, member int64) int64 {
	const apart = 1_000_003 // so that one key's sizes do not repeat the last one's
	return int64(min(sizes.Evenly(n*apart+uint64(member))+0.5, model.MaxValueBytes))
}

// FieldLen returns the length of a value in hash number n. Hashes are records, so each has about
// the same share of long values; one long value decides a whole hash's encoding.
func (d *Drawer) FieldLen(n uint64, member int64) int64 {
	if d.Names.values == nil {
		return d.ValueLen()
	}
	return sizeOf(d.Names.values, 7*n, member)
}
