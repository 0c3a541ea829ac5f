package engine

import (
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// An index is one of a database's tables as the real server has it: all keys, or those with a
// TTL. It lays modelled buckets over the physical tables that hold the keys. A bucket is an
// interval of positions, so a resize changes only the width of the intervals.
//
// Where cluster mode has a table per hash slot, the positions are divided among that many parts.
type index struct {
	e             *Engine
	first, second *slots.Table // second may be nil
	keys          int64

	parts      []dict
	partSpan   slots.Pos
	slotBytes  int64 // for each part in use, if there are several
	rehashing  []*dict
	nextResize int

	random     [16]slots.Pos // drawn ahead, so that they can be loaded together
	randomLeft int

	sweep
}

func (x *index) init(e *Engine, parts int, first, second *slots.Table) {
	*x = index{e: e, first: first, second: second, parts: make([]dict, parts)}
	x.partSpan = (end + slots.Pos(parts) - 1) / slots.Pos(parts)
}

func (x *index) dictAt(pos slots.Pos) *dict {
	if len(x.parts) == 1 {
		return &x.parts[0]
	}
	return &x.parts[pos/x.partSpan]
}

// add counts keys in, or out if weight is negative.
func (x *index) add(pos slots.Pos, weight int64) {
	x.keys += weight
	if d := x.dictAt(pos); d.count(weight) {
		x.review(d, weight > 0)
	}
}

func (x *index) review(d *dict, grew bool) {
	d.resize(&x.e.profile.Tables, grew, x.e)
	if d.keys == 0 && len(x.parts) > 1 {
		d.buckets, d.old = 0, 0 // a slot's table is freed when it empties
	}
	x.sync(d)
}

// use accounts for operations on the table that holds pos: each helps its rehash along.
func (x *index) use(pos slots.Pos, operations int64) {
	if len(x.rehashing) > 0 {
		x.stepAt(pos, operations)
	}
}

func (x *index) stepAt(pos slots.Pos, operations int64) {
	if d := x.dictAt(pos); d.step(operations) {
		x.sync(d)
	}
}

// scale returns how many real buckets a modelled one stands for. A table that holds no sampled
// key is swept as it really is.
func (x *index) scale() int64 {
	stored := x.first.Len()
	if x.second != nil {
		stored += x.second.Len()
	}
	if x.keys == int64(stored) {
		return 1
	}
	return x.e.scale
}

// randomPos returns a random position whose surroundings have been loaded.
func (x *index) randomPos() slots.Pos {
	if x.randomLeft == 0 {
		for i := range x.random {
			x.random[i] = x.e.randomPos()
			for _, table := range [...]*slots.Table{x.first, x.second} {
				if table != nil && table.Len() > 0 {
					x.e.prefetch.Add(table.Home(x.random[i]))
				}
			}
		}
		x.e.Fetch()
		x.randomLeft = len(x.random)
	}
	x.randomLeft--
	return x.random[x.randomLeft]
}

// gather fills buf with the first keys in [from, to).
func (x *index) gather(buf []slots.Slot, from, to slots.Pos) int {
	n := x.first.Gather(buf, from, to)
	if x.second == nil || x.second.Len() == 0 {
		return n
	}
	if n == len(buf) {
		to = buf[n-1].Pos
	}
	var others [gatherChunk]slots.Slot
	m := x.second.Gather(others[:len(buf)], from, to)
	total := min(n+m, len(buf))
	for m > 0 {
		var last slots.Slot
		if n > 0 && buf[n-1].Pos > others[m-1].Pos {
			n--
			last = buf[n]
		} else {
			m--
			last = others[m]
		}
		if n+m < total {
			buf[n+m] = last
		}
	}
	return total
}

const gatherChunk = 32
