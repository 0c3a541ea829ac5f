// Package slots is the engine's physical storage: a hash table kept in order of position,
// so that a sweep reads consecutive memory.
package slots

import "iter"

// Pos is a point in [0, End). It stands for a key's or a member's hash.
type Pos uint64

// End is one past the last position.
const End Pos = 1 << 63

// vacant sorts after every position, so a probe stops at it without a second test.
const vacant = ^Pos(0)

// A Slot is one stored item. Meta is the caller's, and must not be all ones.
type Slot struct {
	Pos  Pos
	Meta uint64
}

// Side is the part of an item that few runs need. It takes no memory until first used.
type Side struct {
	Object uint32
	Stamp  uint32
}

// A Table maps positions to slots. The zero value is empty and ready.
//
// Sweeps leave some stretches dense and others empty, so no one size suits the whole range.
// The table is therefore cut into segments by the position's top bits (extendible hashing),
// and each splits or merges on its own load. Segments all have one size and are recycled:
// growth never holds two copies of the table and leaves no garbage. Only a table's sole segment
// is smaller. Load stays between 3/8 and 3/4, which is 21 to 43 bytes an item.
type Table struct {
	dir   []*segment // indexed by the top depth bits
	depth uint8
	sided bool
	count int
	spare []*segment
}

// A Ref locates a stored item until its table next changes.
type Ref struct {
	seg *segment
	i   int
}

// Slot returns the item. Its position must not be changed.
func (r Ref) Slot() *Slot { return &r.seg.slots[r.i] }

// Side returns the item's side data. The table must have had UseSides called.
func (r Ref) Side() *Side { return &r.seg.sides[r.i] }

// Len returns the number of items.
func (t *Table) Len() int { return t.count }

func (t *Table) segmentAt(pos Pos) *segment { return t.dir[pos>>((63-t.depth)&63)] }

// UseSides gives every item, present and future, a Side.
func (t *Table) UseSides() {
	if t.sided {
		return
	}
	t.sided, t.spare = true, nil
	for _, s := range t.dir {
		if s.sides == nil {
			s.sides = make([]Side, len(s.slots))
		}
	}
}

// HasSides reports whether UseSides has been called.
func (t *Table) HasSides() bool { return t.sided }

// Clear empties the table. A small one keeps its memory for reuse.
func (t *Table) Clear() {
	if len(t.dir) != 1 || len(t.dir[0].slots) > minSlots {
		*t = Table{sided: t.sided}
	} else if t.count > 0 {
		t.dir[0].reset(0)
		t.count = 0
	}
}

// Touch reads the memory that a lookup of pos will need. Calling it for a batch of positions
// lets their cache misses overlap. The result only keeps the loads from being optimised away.
func (t *Table) Touch(pos Pos) uint64 {
	if t.count == 0 {
		return 0
	}
	s := t.segmentAt(pos)
	i := s.home(pos)
	sum := s.slots[i].Meta + s.slots[i+minSlack-1].Meta
	if s.sides != nil {
		sum += uint64(s.sides[i].Stamp)
	}
	return sum
}

// Find looks pos up.
func (t *Table) Find(pos Pos) (Ref, bool) {
	if t.count == 0 {
		return Ref{}, false
	}
	s := t.segmentAt(pos)
	i := s.seek(pos)
	return Ref{s, i}, s.slots[i].Pos == pos
}

// Add stores an item, with a zero Side. If its position is taken, Add changes nothing and
// returns the item that is there and false.
func (t *Table) Add(item Slot) (Ref, bool) {
	if t.dir == nil {
		t.dir = []*segment{t.newSegment(minSlots, 0)}
	}
	for {
		s := t.segmentAt(item.Pos)
		i := s.seek(item.Pos)
		if s.slots[i].Pos == item.Pos {
			return Ref{s, i}, false
		}
		if s.insert(i, item) {
			t.count++
			return Ref{s, i}, true
		}
		t.grow(s, item.Pos)
	}
}

// Delete removes an item.
func (t *Table) Delete(r Ref) {
	pos := r.Slot().Pos
	r.seg.remove(r.i)
	t.count--
	if r.seg.count < r.seg.shrinkBelow {
		t.shrink(r.seg, pos)
	}
}

// Gather fills buf with the first items in [from, to), in order, and returns how many it found.
func (t *Table) Gather(buf []Slot, from, to Pos) int {
	n := 0
	for t.count > 0 && from < to && n < len(buf) {
		s := t.segmentAt(from)
		if s.count > 0 {
			n += s.gather(buf[n:], from, to)
		}
		from = s.start(from) + s.span()
	}
	return n
}

// All yields every item in order. The table must not change meanwhile.
func (t *Table) All() iter.Seq[Ref] { return t.Before(^uint64(0)) }

// Before is All for the items whose Meta is below limit.
func (t *Table) Before(limit uint64) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for pos := Pos(0); t.count > 0 && pos < End; {
			s := t.segmentAt(pos)
			for i := range s.slots {
				if s.slots[i].Meta < limit && !yield(Ref{s, i}) {
					return
				}
			}
			pos += s.span()
		}
	}
}

// Mix maps 63-bit numbers one to one onto well-scattered positions.
func Mix(x uint64) Pos {
	const mask = uint64(End - 1)
	x &= mask
	x = (x ^ x>>31) * 0x9e3779b97f4a7c15 & mask
	x = (x ^ x>>29) * 0xd6e8feb86659fd93 & mask
	x = (x ^ x>>32) * 0xd6e8feb86659fd93 & mask
	return Pos(x ^ x>>31)
}
