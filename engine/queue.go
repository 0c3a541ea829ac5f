package engine

import (
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A queue yields its entries lowest rank first. Entries are never updated in place: whoever pops
// one checks that it still holds.
//
// A heap of millions would miss the cache at every level. A long queue therefore waits unsorted,
// and whenever its front runs out the lowest eighth is picked out and sorted.
type queue struct {
	heap []queued // four-way; in a long queue, only what arrived below the horizon
	long *backlog // nil while the queue is short
}

type backlog struct {
	front   []queued // sorted, lowest last; empty only if far is too
	far     []queued // none below the horizon
	horizon int64
	spare   []queued // for sorting
}

type queued struct {
	rank int64
	id   uint64 // a member's position, or a collection's number
}

const smallHeap = 512

func (q *queue) len() int {
	if b := q.long; b != nil {
		return len(q.heap) + len(b.front) + len(b.far)
	}
	return len(q.heap)
}

// fromFront reports whether the lowest entry is the front's.
func (q *queue) fromFront() bool {
	b := q.long
	return b != nil && len(b.front) > 0 && (len(q.heap) == 0 || b.front[len(b.front)-1].rank <= q.heap[0].rank)
}

// lowest returns the first entry, or one of the highest rank if there is none.
func (q *queue) lowest() queued {
	switch {
	case q.fromFront():
		return q.long.front[len(q.long.front)-1]
	case len(q.heap) > 0:
		return q.heap[0]
	}
	return queued{rank: math.MaxInt64}
}

func (q *queue) push(item queued) {
	b := q.long
	if b != nil && len(b.front) > 0 && item.rank >= b.horizon {
		if len(b.far) == cap(b.far) {
			b.far = slices.Grow(b.far, len(b.far)) // append alone would copy a long one five times over
		}
		b.far = append(b.far, item)
		return
	}
	if q.siftUp(item); len(q.heap) > smallHeap && 8*len(q.heap) > q.len() {
		if b == nil {
			b = new(backlog)
		}
		b.far = append(append(b.far, b.front...), q.heap...)
		q.heap, q.long = q.heap[:0], b
		b.refill()
	}
}

// reserve makes room in a short queue for that many entries.
func (q *queue) reserve(entries int) {
	if q.long == nil && entries > smallHeap {
		q.long = &backlog{far: make([]queued, 0, entries)}
	}
}

func (q *queue) siftUp(item queued) {
	q.heap = append(q.heap, item)
	h, i := q.heap, len(q.heap)-1
	for ; i > 0 && h[(i-1)/4].rank > item.rank; i = (i - 1) / 4 {
		h[i] = h[(i-1)/4]
	}
	h[i] = item
}

func (b *backlog) refill() {
	var sample [64]int64
	for i := range sample {
		sample[i] = b.far[i*len(b.far)/len(sample)].rank
	}
	slices.Sort(sample[:])
	if b.horizon = sample[len(sample)/8]; len(b.far) <= smallHeap {
		b.horizon = sample[len(sample)-1]
	}
	// The larger part stays where it is. That is the front if nearly all are due together.
	front, far, lowest := b.front[:0], b.far[:0], b.horizon
	if b.horizon == sample[len(sample)-1] && 2*len(b.far) > cap(b.far) {
		front, far = far, front
	}
	for _, item := range b.far {
		if item.rank <= b.horizon {
			front, lowest = append(front, item), min(lowest, item.rank)
		} else {
			far = append(far, item)
		}
	}
	b.far = far
	// Deadlines lie close together, so a radix sort takes a pass or two.
	for shift := 0; shift < 64 && uint64(b.horizon-lowest)>>shift > 0; shift += 8 {
		var starts [257]int
		digit := func(item queued) int { return int(uint8(uint64(b.horizon-item.rank) >> shift)) }
		for _, item := range front {
			starts[digit(item)+1]++
		}
		for i := range 256 {
			starts[i+1] += starts[i]
		}
		sorted := slices.Grow(b.spare[:0], len(front))[:len(front)]
		for _, item := range front {
			sorted[starts[digit(item)]] = item
			starts[digit(item)]++
		}
		front, b.spare = sorted, front
	}
	b.front = front
}

func (q *queue) pop() queued {
	if q.fromFront() {
		b := q.long
		top := b.front[len(b.front)-1]
		if b.front = b.front[:len(b.front)-1]; len(b.front) == 0 && len(b.far) > 0 {
			b.refill()
		}
		return top
	}
	last := len(q.heap) - 1
	top, item, h := q.heap[0], q.heap[last], q.heap[:last]
	if q.heap = h; last == 0 {
		return top
	}
	i := 0
	for first := 1; first < len(h); first = 4*i + 1 {
		// Which child is least is too random to branch on.
		least, rank := first, h[first].rank
		for j := first + 1; j < min(first+4, len(h)); j++ {
			r, lower := h[j].rank, 0
			if r < rank {
				lower = -1
			}
			least, rank = least+(j-least)&lower, min(rank, r)
		}
		if rank >= item.rank {
			break
		}
		h[i], i = h[least], least
	}
	h[i] = item
	return top
}

// upTo calls visit for each entry of rank at most limit, in no order, until it returns false.
func (q *queue) upTo(limit int64, visit func(queued) bool) {
	b := q.long
	if !q.heapUpTo(limit, 0, visit) || b == nil {
		return
	}
	for _, item := range slices.Backward(b.front) {
		if item.rank > limit || !visit(item) {
			return
		}
	}
	for _, item := range b.far {
		if item.rank <= limit && !visit(item) {
			return
		}
	}
}

func (q *queue) heapUpTo(limit int64, i int, visit func(queued) bool) bool {
	if i >= len(q.heap) || q.heap[i].rank > limit {
		return true
	}
	more := visit(q.heap[i])
	for child := 4*i + 1; more && child <= 4*i+4; child++ {
		more = q.heapUpTo(limit, child, visit)
	}
	return more
}

// cluttered reports whether the entries that no longer hold outnumber the live ones.
func (q *queue) cluttered(live int64) bool { return int64(q.len()) > 2*live+32 }

// tidy keeps only the entries that hold, once each.
func (q *queue) tidy(holds func(queued) bool) {
	old := make([]queued, 0, q.len())
	q.upTo(math.MaxInt64, func(item queued) bool { old = append(old, item); return true })
	*q = queue{heap: q.heap[:0]}
	var kept slots.Table
	for _, item := range old {
		if holds(item) {
			if _, first := kept.Add(slots.Slot{Pos: slots.Mix(item.id)}); first {
				q.push(item)
			}
		}
	}
}
