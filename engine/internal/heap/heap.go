// Package heap follows what the allocator makes of a server's memory: slabs that cannot be given
// back while one key stays in them, pages that go back slowly, and pages copied after a fork.
//
// Only a sample of the keys and members is put into slabs, and each slab stands for many. The bytes in
// use are known exactly from elsewhere, so the sample need only say how much lies unused between them.
package heap

import (
	"math/rand/v2"

	"github.com/ttlsim/ttlsim/engine/internal/pool"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

const (
	firstShare = 16     // one key in this many is sampled, until there are
	mostItems  = 24_000 // this many, when half are let go
	// A sample that has been thinned is kept smaller, as its slabs compete with a large keyspace for the cache.
	mostThinned = 10_000
	// A run that has put this many items through the sample is long enough for their time to matter. Its sample is
	// halved, down to one key in lastShare, for as long as a slab of each class stands for little of the process.
	longTurnover = 32_000
	lastShare    = 64
	coarsest     = 0.2
	// There are this many candidates for each place in the sample.
	candidates = 2
)

// A Heap is one server's allocator.
type Heap struct {
	facts *profile.Process
	rand  *rand.Rand // its own, so that it changes nothing else in a run
	scale int64

	weight   int64       // how many real items, and slabs, one here stands for
	most     int         // items
	turnover int         // items so far
	index    slots.Table // of the sample, to items
	items    pool.Pool[item]
	bins     [256]*bin
	inUse    []*bin

	groups  map[groupKey]*Group
	bySize  [256]size
	inRuns  tally
	lastRun []uint32 // by class of owner

	minor     [256]bool // some item has a larger allocation beside one of this class
	all       level     // of the cache, for those classes
	undrained int64     // bytes of traffic

	forked bool
	pages  pages
}

// An item is a key, a member or a value's body that is in the sample.
type item struct {
	group   *Group
	regions [profile.Roles]region
}

// Init makes h empty. A simulated key stands for at most scale real ones.
func (h *Heap) Init(facts *profile.Process, scale int64, seed uint64) {
	*h = Heap{facts: facts, rand: rand.New(rand.NewPCG(seed, 0)), weight: firstShare * scale, most: mostItems, scale: scale, groups: map[groupKey]*Group{}}
	h.all.most = fullLevel(1, facts)
}

// Expect says that this many real items are about to come, so that the sample is thinned while that costs nothing.
func (h *Heap) Expect(items int64) {
	for items > mostThinned*h.weight {
		h.thin()
	}
}

// Add allocates an item. No two that are there at once may have the same id.
func (h *Heap) Add(g *Group, id slots.Pos) {
	h.AddAll(g, []slots.Pos{id})
}

// AddAll is Add for several.
func (h *Heap) AddAll(g *Group, ids []slots.Pos) {
	counted := 0
	for i, id := range ids {
		if uint32(id) < g.reach {
			g.count(g.weight * int64(i-counted))
			counted = i
			h.admit(g, id)
		}
	}
	g.count(g.weight * int64(len(ids)-counted))
}

// Remove frees an item.
func (h *Heap) Remove(g *Group, id slots.Pos) {
	if g.count(-g.weight); uint32(id) < g.reach {
		h.dismiss(id, false)
	}
}

// RemoveAll is Remove for some keys of a database with that salt.
func (h *Heap) RemoveAll(g *Group, keys []slots.Slot, salt slots.Pos, onRequest bool) {
	reach := g.reach
	for i := range keys {
		if id := keys[i].Pos ^ salt; uint32(id) < reach {
			h.dismiss(id, onRequest)
		}
	}
	g.count(-g.weight * int64(len(keys)))
}

// Change moves an item to another group of its class, or the same one. Allocations that keep their size keep their
// place, except for a value that is rewritten.
func (h *Heap) Change(from, to *Group, id slots.Pos, rewritten bool) {
	if uint32(id) < to.reach && (from != to || rewritten || h.forked) {
		h.change(from, to, id, rewritten)
	}
	if from != to {
		from.count(-from.weight)
		to.count(to.weight)
	}
}

// lacks returns how many more items the sample should have.
func (h *Heap) lacks(t *tally) float64 { return float64(t.real)/float64(h.weight) - float64(t.chosen) }

// admit takes one candidate in two, but more or fewer if the sample is off its share. Left to chance, the
// count of a size would swing more than the real one, and each swing would leave holes that the real server
// does not have. A group is held to its share only loosely, or its items would be spread too evenly.
func (h *Heap) admit(g *Group, id slots.Pos) {
	const groupSlack = 16
	if g.inRuns || candidates*h.rand.Float64() < 1+min(max(h.lacks(g.alike), -1), 1)+h.lacks(&g.tally)/groupSlack {
		h.sample(g, id)
	}
}

func (h *Heap) sample(g *Group, id slots.Pos) {
	ref, added := h.index.Add(slots.Slot{Pos: id})
	if !added {
		return
	}
	number, it := h.items.Take()
	ref.Slot().Meta, it.group = uint64(number), g
	g.choose(1)
	for role, class := range g.footprint {
		if class != 0 {
			it.regions[role] = h.allocate(h.bin(class))
		}
	}
	if h.turnover++; h.index.Len() > h.most {
		h.most = mostThinned
		h.thin()
	} else if h.turnover%longTurnover == 0 && h.isFinerThanNeeded() {
		h.thin()
	}
}

func (h *Heap) isFinerThanNeeded() bool {
	grain := int64(0)
	for _, b := range h.inUse {
		grain += 2 * h.weight * b.slabBytes
	}
	return !h.forked && h.weight < lastShare*h.scale && float64(grain) <= coarsest*float64(h.pages.active+h.facts.FixedBytes())
}

func (h *Heap) at(ref slots.Ref) *item { return h.items.At(uint32(ref.Slot().Meta)) }

func (h *Heap) dismiss(id slots.Pos, onRequest bool) {
	ref, ok := h.index.Find(id)
	if !ok {
		return
	}
	it := h.at(ref)
	if h.forked {
		h.writeOnDelete(it, onRequest)
	}
	for role, class := range it.group.footprint {
		if class != 0 {
			h.free(h.bins[class], it.regions[role])
			if it.group.inRuns { // the cache would hold one run's regions, and so keep only a few slabs
				h.bins[class].recent.emptied &^= 1
			}
		}
	}
	h.forget(ref)
}

func (h *Heap) forget(ref slots.Ref) {
	h.at(ref).group.choose(-1)
	h.items.Give(uint32(ref.Slot().Meta))
	h.index.Delete(ref)
}

func (h *Heap) change(from, to *Group, id slots.Pos, rewritten bool) {
	const mostOff = 2 // before a change of size takes an item into the sample, or out
	ref, ok := h.index.Find(id)
	switch lacks := h.lacks(to.alike); {
	case ok && from.alike != to.alike && lacks < -mostOff:
		h.dismiss(id, false)
		return
	case !ok && from.alike != to.alike && lacks > mostOff:
		h.sample(to, id)
		return
	case !ok:
		return
	}
	it, value := h.at(ref), profile.TextRole
	from.choose(-1)
	to.choose(1)
	if it.group = to; to.footprint[value] == 0 {
		value = profile.ObjectRole
	}
	for role, class := range to.footprint {
		switch old, at := from.footprint[role], &it.regions[role]; {
		case class != old:
			if old != 0 {
				h.free(h.bins[old], *at)
			}
			if class != 0 {
				*at = h.allocate(h.bin(class))
			}
		case class == 0:
		case rewritten && profile.Role(role) == value:
			h.rewrite(h.bins[class], at)
		case h.forked && writtenOnChange(to.footprint, profile.Role(role), rewritten):
			h.bins[class].writeHeader(*at)
		}
	}
}

// rewrite puts a new value where the last one was freed. Rewrites alone then only shuffle values about.
func (h *Heap) rewrite(b *bin, at *region) {
	if r, ok := b.recall(); ok {
		h.place(b, r)
		h.free(b, *at)
		*at = r
	} else if h.forked {
		b.writeWhole(*at)
	}
}

func (h *Heap) bin(class profile.SizeClass) *bin {
	if h.bins[class] == nil {
		h.bins[class] = newBin(class, h.facts)
		h.inUse = append(h.inUse, h.bins[class])
	}
	return h.bins[class]
}

func (h *Heap) allocate(b *bin) region {
	if b.recent.n > 0 && h.cached(b) == 0 {
		b.recent.n, b.recent.emptied = 0, 0
	}
	r, ok := b.recall()
	if !ok {
		r = b.lowest()
	}
	return h.place(b, r)
}

func (h *Heap) place(b *bin, r region) region {
	h.pages.stirred = true
	if b.take(r); h.forked {
		b.writeWhole(r)
	}
	return r
}

func (h *Heap) free(b *bin, r region) {
	h.release(b, r)
	b.recent.push(r, b.used[r.slab()] == 0 && r.slab() != b.filling) // one that was never full does not stand for many
	h.pages.frees += h.weight
}

func (h *Heap) release(b *bin, r region) {
	h.pages.stirred = true
	if b.give(r); h.forked {
		b.noteFreed(r)
	}
}

// Waste returns the bytes of slabs that hold nothing.
func (h *Heap) Waste() int64 {
	waste, _ := h.totals()
	return waste
}

// totals returns the real waste, and the real number of slabs.
func (h *Heap) totals() (waste, slabs int64) {
	for _, b := range h.inUse {
		waste, slabs = waste+b.waste(), slabs+b.slabs
	}
	return waste*h.weight + h.pages.inheritedWaste, slabs * h.weight
}

// Pinned returns, for each of that many classes, the waste in the slabs that its items keep from being freed.
func (h *Heap) Pinned(classes int) []int64 {
	bytes := make([]int64, classes)
	for ref := range h.index.All() {
		it := h.at(ref)
		for role, class := range it.group.footprint {
			if b, slab := h.bins[class], it.regions[role].slab(); class != 0 && slab != b.filling {
				bytes[it.group.owner] += h.weight * (b.slabBytes/int64(b.used[slab]) - b.regionBytes)
			}
		}
	}
	return bytes
}
