package heap

import "github.com/ttlsim/ttlsim/engine/internal/slots"

// Compact visits the first item from a cursor on, and moves those of its allocations that are in slabs no
// fuller than most. It returns the next cursor, 0 after the last, and how many real allocations that
// looked at and moved.
func (h *Heap) Compact(cursor slots.Pos) (next slots.Pos, looked, moved int64) {
	var found [1]slots.Slot
	if h.index.Gather(found[:], cursor, slots.End) == 0 {
		return 0, 0, 0
	}
	it := h.items.At(uint32(found[0].Meta))
	for role, class := range it.group.footprint {
		if class == 0 {
			continue
		}
		looked += h.weight
		if b, from := h.bins[class], it.regions[role]; b.worthLeaving(from.slab()) {
			it.regions[role] = h.place(b, b.lowest())
			h.release(b, from)
			moved += h.weight
		}
	}
	return found[0].Pos + 1, looked, moved
}

// worthLeaving reports whether a slab is at most an eighth fuller than the mean of those with room, and is
// not the one that new allocations go to.
func (b *bin) worthLeaving(slab int) bool {
	current, _ := b.roomy.first()
	inPartial := b.held - (b.slabs-b.partial)*int64(b.regions)
	return b.roomy.has(slab) && slab != current && 8*int64(b.used[slab])*b.partial <= 9*inPartial
}
