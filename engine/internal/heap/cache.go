package heap

import (
	"math"
	"math/bits"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// Freed regions wait in the thread's cache, which hands out the latest first. So a new key that follows
// closely on a deletion lands in that key's slab, and a slab stays for as long as one of its regions waits.
//
// The cache is too small to be sampled. How full it is follows from all the keys, and which regions it
// holds from those of the sample.

// A level is how many real regions the cache holds of some size.
type level struct{ cached, most int64 }

func (l *level) take(regions int64) { l.cached = min(max(l.cached-regions, 0), l.most) }

// fullLevel returns the mean level after many frees, as a full cache sheds half.
func fullLevel(c profile.SizeClass, facts *profile.Process) int64 {
	return facts.CachedRegions(c) * 3 / 4
}

// cached returns the level of a class. One that is no item's largest follows the items as a whole.
func (h *Heap) cached(b *bin) int64 {
	own := h.bySize[b.class].cached
	if !h.minor[b.class] {
		return own
	}
	return max(own, min(h.all.cached, b.fullLevel))
}

// recent is the last regions of a bin that were freed.
type recent struct {
	regions [32]region
	top, n  uint
	fresh   int64  // since the last tick
	emptied uint64 // whether each was the last of its slab, the latest in the lowest bit
}

func (c *recent) push(r region, emptied bool) {
	c.top, c.fresh = c.top+1, c.fresh+1
	c.regions[c.top%uint(len(c.regions))], c.n = r, min(c.n+1, uint(len(c.regions)))
	if c.emptied <<= 1; emptied {
		c.emptied |= 1
	}
}

// recall returns the region last freed, of those that are still free.
func (b *bin) recall() (region, bool) {
	for c := &b.recent; c.n > 0; {
		r := c.regions[c.top%uint(len(c.regions))]
		if c.top, c.n, c.emptied = c.top-1, c.n-1, c.emptied>>1; *b.word(r)>>(r.index()%64)&1 == 0 {
			return r, true
		}
	}
	return 0, false
}

// keptByCache returns the bytes of the slabs that only the cache has a region of.
func (h *Heap) keptByCache() (bytes int64) {
	for _, b := range h.inUse {
		if emptied := b.recent.emptied; emptied != 0 {
			cached := h.cached(b)
			whole, part := cached/h.weight, cached%h.weight
			bytes += b.slabBytes * (h.weight*int64(bits.OnesCount64(emptied&(1<<whole-1))) + part*int64(emptied>>whole&1))
		}
	}
	return bytes
}

// drainCache lets it shed what it has no use for. After each 64 KiB that the server allocates or frees, one of
// its classes loses three quarters of the regions that have lain there unused.
func (h *Heap) drainCache(trafficBytes int64) {
	const classes, step = 44, 64 << 10
	lost := 0.0
	if h.undrained += trafficBytes; h.undrained >= step {
		lost, h.undrained = 1-math.Exp(-2*math.Ln2*float64(h.undrained)/(classes*step)), 0
	}
	drain := func(l *level, fresh int64) { l.cached -= int64(lost * float64(max(l.cached-fresh*h.weight, 0))) }
	most := int64(0)
	for _, b := range h.inUse {
		drain(&h.bySize[b.class].level, b.recent.fresh)
		most, b.recent.fresh = max(most, b.recent.fresh), 0
	}
	drain(&h.all, most)
}
