package heap

import (
	"math/bits"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A piece is one allocation of an item.
type piece struct {
	id slots.Pos
	*item
	role profile.Role
}

func (p piece) at() *region { return &p.regions[p.role] }

// layOut puts every allocation in a new place. For each bin, arrange is given them in order of id. It
// returns those that stay, each with how many regions come before it.
func (h *Heap) layOut(arrange func(*bin, []piece) (pieces []piece, places []int)) {
	var byClass [len(h.bins)][]piece
	for _, b := range h.inUse {
		byClass[b.class] = make([]piece, 0, b.held)
	}
	for ref := range h.index.All() {
		it := h.at(ref)
		for role, class := range it.group.footprint {
			if class != 0 {
				byClass[class] = append(byClass[class], piece{ref.Slot().Pos, it, profile.Role(role)})
			}
		}
	}
	for _, b := range h.inUse {
		old := *b
		*b = *newBin(b.class, h.facts)
		pieces, places := arrange(&old, byClass[b.class])
		for i, p := range pieces {
			*p.at() = region(places[i]/b.regions<<regionBits + places[i]%b.regions)
			b.take(*p.at())
		}
		if last := len(b.used) - 1; last >= 0 && int(b.used[last]) < b.regions {
			b.filling = last
		}
		b.copies = old.copies.thinned(&old, b)
	}
}

// thin halves the sample, and the holes between, so that slabs stay as full and as mixed as they were.
func (h *Heap) thin() {
	h.weight *= 2
	for _, g := range h.groups {
		g.reach = h.reachOf(g)
	}
	stays := func(id slots.Pos, it *item) bool { return uint32(id) < it.group.reach }
	h.layOut(func(b *bin, all []piece) (_ []piece, places []int) {
		all = b.inOrder(all)
		slabsBefore, slab, pieces := -1, -1, all[:0]
		for before, p := range all {
			if p.at().slab() != slab {
				slabsBefore, slab = slabsBefore+1, p.at().slab()
			}
			if holes := slabsBefore*b.regions + p.at().index() - before; stays(p.id, p.item) {
				pieces, places = append(pieces, p), append(places, len(places)+holes/2)
			}
		}
		return pieces, places
	})
	var gone []slots.Pos
	for ref := range h.index.All() {
		if !stays(ref.Slot().Pos, h.at(ref)) {
			gone = append(gone, ref.Slot().Pos)
		}
	}
	for _, id := range gone {
		ref, _ := h.index.Find(id)
		h.forget(ref)
	}
}

// inOrder sorts all of a bin's pieces by their place, which its maps give without any comparing.
func (b *bin) inOrder(pieces []piece) []piece {
	before, sum := make([]int, len(b.taken)), 0
	for i, word := range b.taken {
		before[i], sum = sum, sum+bits.OnesCount64(word)
	}
	sorted := make([]piece, len(pieces))
	for _, p := range pieces {
		r := *p.at()
		i := r.slab()*b.words + r.index()/64
		sorted[before[i]+bits.OnesCount64(b.taken[i]&(1<<(r.index()%64)-1))] = p
	}
	return sorted
}

// scatter mixes each bin's allocations at random, with that many holes for each on average.
func (h *Heap) scatter(holes float64) {
	h.layOut(func(b *bin, pieces []piece) ([]piece, []int) {
		places, gaps := make([]int, len(pieces)), 0.0
		for i := range places {
			places[i] = i + int(gaps)
			gaps += min(holes, float64(b.regions)) * h.rand.ExpFloat64()
		}
		return pieces, places
	})
}

// Restart packs everything tightly, as loading a snapshot does, and forgets the pages that were held.
func (h *Heap) Restart() {
	h.scatter(0)
	h.pages = pages{peak: h.pages.peak, traffic: h.pages.traffic}
}

// Age makes it the heap of a server that has run for long: its keys are mixed, with that much waste among
// them. What the slabs cannot hold stays until a restart.
func (h *Heap) Age(waste int64) {
	h.pages.inheritedWaste = 0
	h.scatter(0)
	held := int64(0)
	for _, b := range h.inUse {
		if b.regions > 1 {
			held += h.weight * b.held * b.regionBytes
		}
	}
	if packed := h.Waste(); held > 0 && waste > packed {
		holes := float64(waste-packed) / float64(held)
		for range 3 { // a slab that is all holes is freed, so it takes more
			h.scatter(holes)
			holes *= min(4, float64(waste-packed)/float64(max(h.Waste()-packed, 1)))
		}
	}
	if waste > 0 {
		h.pages.inheritedWaste = waste - h.Waste()
	}
}
