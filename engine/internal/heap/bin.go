package heap

import (
	"math/bits"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// A region is a place for one allocation: a slab's number, above its own number within the slab.
type region uint32

const regionBits = 9 // a slab has at most 512

func (r region) slab() int  { return int(r >> regionBits) }
func (r region) index() int { return int(r & (1<<regionBits - 1)) }

// A bin is the slabs of one size class. A slab's pages are given back only when all of its regions are free.
type bin struct {
	class                  profile.SizeClass
	fullLevel              int64
	regionBytes, slabBytes int64
	regions, words         int // in a slab, and in its map

	taken        []uint64 // for each slab, a map of its regions
	used         []uint16 // and a count
	roomy, empty bitset   // of slabs; one that is full is in neither
	filling      int      // the slab last begun, until it has been full; or -1

	slabs, partial, held int64 // slabs that are not empty; those of them that are not full; regions

	recent recent
	copies copies
}

func newBin(c profile.SizeClass, p *profile.Process) *bin {
	bytes, regions := p.Slab(c)
	return &bin{class: c, fullLevel: fullLevel(c, p), regionBytes: c.Bytes(), slabBytes: bytes, regions: int(regions), words: int(regions+63) / 64, filling: -1}
}

// waste returns the bytes of its slabs that hold nothing. The rest of the slab being filled does not
// count: the real server has one such slab, however many each of these stands for.
func (b *bin) waste() int64 {
	regions := b.held
	if b.filling >= 0 && b.used[b.filling] > 0 {
		regions += int64(b.regions - int(b.used[b.filling]))
	}
	return b.slabs*b.slabBytes - regions*b.regionBytes
}

func (b *bin) word(r region) *uint64 { return &b.taken[r.slab()*b.words+r.index()/64] }

// lowest returns the first free region of the oldest slab that has room, or else of a new one.
func (b *bin) lowest() region {
	slab, ok := b.roomy.first()
	if !ok {
		if slab, ok = b.empty.first(); !ok {
			slab = len(b.used)
		}
		if b.regions > 1 {
			b.filling = slab
		}
		return region(slab << regionBits)
	}
	at := 0
	for b.taken[slab*b.words+at] == ^uint64(0) {
		at++
	}
	return region(slab<<regionBits + 64*at + bits.TrailingZeros64(^b.taken[slab*b.words+at]))
}

func (b *bin) take(r region) {
	slab := r.slab()
	for len(b.used) <= slab {
		b.empty.add(len(b.used))
		b.used, b.taken = append(b.used, 0), append(b.taken, make([]uint64, b.words)...)
	}
	*b.word(r) |= 1 << (r.index() % 64)
	b.held++
	if b.used[slab]++; b.used[slab] == 1 {
		b.empty.remove(slab)
		b.roomy.add(slab)
		b.slabs, b.partial = b.slabs+1, b.partial+1
	}
	if int(b.used[slab]) == b.regions {
		b.roomy.remove(slab)
		b.partial--
		if b.filling == slab {
			b.filling = -1
		}
	}
}

func (b *bin) give(r region) {
	slab := r.slab()
	if int(b.used[slab]) == b.regions {
		b.roomy.add(slab)
		b.partial++
	}
	*b.word(r) &^= 1 << (r.index() % 64)
	b.held--
	if b.used[slab]--; b.used[slab] == 0 {
		b.roomy.remove(slab)
		b.empty.add(slab)
		b.slabs, b.partial = b.slabs-1, b.partial-1
	}
}

// A bitset is a set of small numbers.
type bitset struct {
	words []uint64
	low   int // no word before this has any
}

func (s *bitset) add(n int) {
	for len(s.words) <= n/64 {
		s.words = append(s.words, 0)
	}
	s.words[n/64] |= 1 << (n % 64)
	s.low = min(s.low, n/64)
}

func (s *bitset) remove(n int) { s.words[n/64] &^= 1 << (n % 64) }

func (s *bitset) has(n int) bool { return n/64 < len(s.words) && s.words[n/64]>>(n%64)&1 != 0 }

func (s *bitset) first() (int, bool) {
	for ; s.low < len(s.words); s.low++ {
		if word := s.words[s.low]; word != 0 {
			return 64*s.low + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}
