package heap

import (
	"math"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// After a fork, parent and child share every page until one writes to it. A page of the sample holds as
// many keys as a real one, so it is as likely to be written to.

// copies is a bin's pages since a fork. A slab of one region counts as one page.
type copies struct {
	shared    bitset // the pages that neither has to itself yet
	abandoned bitset // those of them that the parent has freed

	written, freed int64 // bytes of pages that were shared, and of those abandoned
	reused         int64 // bytes that the child writes to itself
	slabs, calls   int64 // at the fork; allocations and frees since
}

func (b *bin) pageBytes() int64 {
	if b.regions == 1 {
		return b.slabBytes
	}
	return profile.PageBytes
}

func (b *bin) pageAt(slab int, offset int64) int {
	return int((int64(slab)*b.slabBytes + offset) / b.pageBytes())
}

func (b *bin) write(page int) {
	if c := &b.copies; c.shared.has(page) {
		c.shared.remove(page)
		if c.written += b.pageBytes(); c.abandoned.has(page) {
			c.freed -= b.pageBytes()
		}
	}
}

// writeHeader changes a word or two of an allocation.
func (b *bin) writeHeader(r region) {
	if b.pageBytes() == profile.PageBytes {
		b.write(b.pageAt(r.slab(), int64(r.index())*b.regionBytes))
	}
}

func (b *bin) writeWhole(r region) {
	b.copies.calls++
	start := int64(r.index()) * b.regionBytes
	for page := b.pageAt(r.slab(), start); page <= b.pageAt(r.slab(), start+b.regionBytes-1); page++ {
		b.write(page)
	}
}

func (b *bin) noteFreed(r region) {
	c := &b.copies
	c.calls++
	for page := b.pageAt(r.slab(), 0); b.used[r.slab()] == 0 && page < b.pageAt(r.slab()+1, 0); page++ {
		if c.shared.has(page) && !c.abandoned.has(page) {
			c.abandoned.add(page)
			c.freed += b.pageBytes()
		}
	}
}

// thinned returns the copies of a bin that has half of the slabs, each standing for twice as many.
func (c copies) thinned(from, to *bin) copies {
	half := copies{written: c.written / 2, freed: c.freed / 2, reused: c.reused / 2, slabs: c.slabs / 2, calls: c.calls / 2}
	for page := range min(32*len(c.shared.words), to.pageAt(len(to.used), 0)) {
		if c.shared.has(2*page) && !c.abandoned.has(2*page) {
			half.shared.add(page)
		}
	}
	return half
}

// writtenOnChange reports whether a change to a key's deadline, or also to its value, writes to an
// allocation that stays.
func writtenOnChange(f profile.Footprint, role profile.Role, rewritten bool) bool {
	switch role {
	case profile.DeadlineRole:
		return true
	case profile.EntryRole:
		return rewritten
	case profile.ObjectRole:
		return rewritten || f[profile.DeadlineRole] == 0
	}
	return false
}

// writeOnDelete notes what freeing an item writes to. A request always writes to the object, if only because the
// next request's arguments take its place.
func (h *Heap) writeOnDelete(it *item, onRequest bool) {
	// About one key in four is not the first of its chain. The entry before it is written to, for which its own stands.
	const chained = 4
	for role, class := range it.group.footprint {
		switch role := profile.Role(role); {
		case class == 0:
		case role == profile.ObjectRole && (onRequest || h.facts.ExpiryWritesObject),
			(role == profile.EntryRole || role == profile.DeadlineRole) && h.rand.IntN(chained) == 0:
			h.bins[class].writeHeader(it.regions[role])
		}
	}
}

// Rehashed notes that every entry of one kind has been linked into a new table.
func (h *Heap) Rehashed(role profile.Role) {
	for ref := range h.index.All() {
		if it := h.at(ref); it.group.footprint[role] != 0 {
			h.bins[it.group.footprint[role]].writeHeader(it.regions[role])
		}
	}
}

// Fork starts sharing every page with a child, or with false stops.
func (h *Heap) Fork(shared bool) {
	h.forked = shared
	for _, b := range h.inUse {
		b.copies = copies{slabs: b.slabs}
		if shared && h.facts.ChildReuses(b.class) {
			b.copies.reused = b.held * profile.PageBytes
		}
		for page := 0; shared && page < b.pageAt(len(b.used), 0); page++ {
			if b.used[page/b.pageAt(1, 0)] > 0 {
				b.copies.shared.add(page)
			}
		}
	}
}

// Copied returns the bytes of slabs that the child has to itself: those that the parent has written to, or
// has freed and given back.
func (h *Heap) Copied() int64 {
	var written, freed, records int64
	for _, b := range h.inUse {
		c := &b.copies
		written, freed = written+c.written, freed+c.freed
		if c.reused > 0 { // but for those that are already its own
			written += c.reused - c.reused*c.written/max(c.slabs*b.slabBytes, c.written)
		}
		records += Touched(c.slabs*h.weight*slabRecordBytes, c.calls*h.weight)
	}
	return h.weight*written + max(h.weight*freed-h.pages.dirty.held-h.pages.lazy.held, 0) + records
}

// Touched returns how much of an array is in the pages that some writes at random fall on.
func Touched(bytes, writes int64) int64 {
	return int64(-float64(bytes) * math.Expm1(-float64(writes)*profile.PageBytes/float64(max(bytes, 1))))
}
