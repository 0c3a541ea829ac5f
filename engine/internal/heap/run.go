package heap

import (
	"math/bits"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A Run is items that are allocated together and freed together, such as the members of a value that
// is written whole. They fill slabs of their own. A few from each of many runs would not, so a run is in the
// sample whole or not at all. The zero Run is none.
type Run struct{ mask, shared uint32 }

// A longer run is sampled in parts of up to this many, which is some slabs of the smallest class.
const longestRun = 1024

// NewRun returns a run of that many items of a class.
func (h *Heap) NewRun(owner books.Class, items int64) Run {
	const goldenRatio = 0x9e3779b9 // steps of this spread out evenly, so the sample gets its share of runs
	for len(h.lastRun) <= int(owner) {
		h.lastRun = append(h.lastRun, h.rand.Uint32())
	}
	h.lastRun[owner] += goldenRatio
	partBits := min(bits.Len64(uint64(max(items-1, 0)/longestRun)), 31)
	return Run{^uint32(0) >> partBits, h.lastRun[owner] >> partBits}
}

// ID returns what an item of the run is known by.
func (r Run) ID(id slots.Pos) slots.Pos { return id&^slots.Pos(r.mask) | slots.Pos(r.shared) }

// Exists reports whether it is a run at all.
func (r Run) Exists() bool { return r.mask != 0 }
