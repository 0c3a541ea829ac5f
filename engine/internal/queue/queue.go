// Package queue keeps deadlines in order.
package queue

import (
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A Queue yields its entries lowest rank first. Entries are never updated in place: whoever pops
// one checks that it still holds.
//
// A heap of millions would miss the cache at every level. A long queue therefore waits unsorted,
// and whenever its front runs out the lowest eighth is picked out and sorted.
type Queue struct {
	heap []Item   // four-way; in a long queue, only what arrived below the horizon
	long *backlog // nil while the queue is short
}

type backlog struct {
	front   []Item // sorted, lowest last; empty only if far is too
	far     []Item // none below the horizon
	horizon int64
	spare   []Item // for sorting
}

// An Item is one entry.
type Item struct {
	Rank int64
	ID   uint64 // a member's position, or a collection's number
}

const smallHeap = 512

// In returns an empty queue that uses that storage until it outgrows it.
func In(storage []Item) Queue { return Queue{heap: storage[:0]} }

// Len returns the number of entries.
func (q *Queue) Len() int {
	if b := q.long; b != nil {
		return len(q.heap) + len(b.front) + len(b.far)
	}
	return len(q.heap)
}

// fromFront reports whether the lowest entry is the front's.
func (q *Queue) fromFront() bool {
	b := q.long
	return b != nil && len(b.front) > 0 && (len(q.heap) == 0 || b.front[len(b.front)-1].Rank <= q.heap[0].Rank)
}

// Lowest returns the first entry, or one of the highest rank if there is none.
func (q *Queue) Lowest() Item {
	switch {
	case q.fromFront():
		return q.long.front[len(q.long.front)-1]
	case len(q.heap) > 0:
		return q.heap[0]
	}
	return Item{Rank: math.MaxInt64}
}

// Push adds an entry.
func (q *Queue) Push(item Item) {
	b := q.long
	if b != nil && len(b.front) > 0 && item.Rank >= b.horizon {
		if len(b.far) == cap(b.far) {
			b.far = slices.Grow(b.far, len(b.far)) // append alone would copy a long one five times over
		}
		b.far = append(b.far, item)
		return
	}
	if q.siftUp(item); len(q.heap) > smallHeap && 8*len(q.heap) > q.Len() {
		if b == nil {
			b = new(backlog)
		}
		b.far = append(append(b.far, b.front...), q.heap...)
		q.heap, q.long = q.heap[:0], b
		b.refill()
	}
}

// Reserve makes room in a short queue for that many entries.
func (q *Queue) Reserve(entries int) {
	if q.long == nil && entries > smallHeap {
		q.long = &backlog{far: make([]Item, 0, entries)}
	}
}

func (q *Queue) siftUp(item Item) {
	q.heap = append(q.heap, item)
	h, i := q.heap, len(q.heap)-1
	for ; i > 0 && h[(i-1)/4].Rank > item.Rank; i = (i - 1) / 4 {
		h[i] = h[(i-1)/4]
	}
	h[i] = item
}

func (b *backlog) refill() {
	var sample [64]int64
	for i := range sample {
		sample[i] = b.far[i*len(b.far)/len(sample)].Rank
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
		if item.Rank <= b.horizon {
			front, lowest = append(front, item), min(lowest, item.Rank)
		} else {
			far = append(far, item)
		}
	}
	b.far = far
	// Deadlines lie close together, so a radix sort takes a pass or two.
	for shift := 0; shift < 64 && uint64(b.horizon-lowest)>>shift > 0; shift += 8 {
		var starts [257]int
		digit := func(item Item) int { return int(uint8(uint64(b.horizon-item.Rank) >> shift)) }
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

// Pop removes the first entry. The queue must not be empty.
func (q *Queue) Pop() Item {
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
		least, rank := first, h[first].Rank
		for j := first + 1; j < min(first+4, len(h)); j++ {
			r, lower := h[j].Rank, 0
			if r < rank {
				lower = -1
			}
			least, rank = least+(j-least)&lower, min(rank, r)
		}
		if rank >= item.Rank {
			break
		}
		h[i], i = h[least], least
	}
	h[i] = item
	return top
}

// UpTo calls visit for each entry of rank at most limit, in no order, until it returns false.
func (q *Queue) UpTo(limit int64, visit func(Item) bool) {
	b := q.long
	if !q.heapUpTo(limit, 0, visit) || b == nil {
		return
	}
	for _, item := range slices.Backward(b.front) {
		if item.Rank > limit || !visit(item) {
			return
		}
	}
	for _, item := range b.far {
		if item.Rank <= limit && !visit(item) {
			return
		}
	}
}

func (q *Queue) heapUpTo(limit int64, i int, visit func(Item) bool) bool {
	if i >= len(q.heap) || q.heap[i].Rank > limit {
		return true
	}
	more := visit(q.heap[i])
	for child := 4*i + 1; more && child <= 4*i+4; child++ {
		more = q.heapUpTo(limit, child, visit)
	}
	return more
}

// Cluttered reports whether the entries that no longer hold outnumber the live ones.
func (q *Queue) Cluttered(live int64) bool { return int64(q.Len()) > 2*live+32 }

// Tidy keeps only the entries that hold, once each.
func (q *Queue) Tidy(holds func(Item) bool) {
	old := make([]Item, 0, q.Len())
	q.UpTo(math.MaxInt64, func(item Item) bool { old = append(old, item); return true })
	*q = Queue{heap: q.heap[:0]}
	var kept slots.Table
	for _, item := range old {
		if holds(item) {
			if _, first := kept.Add(slots.Slot{Pos: slots.Mix(item.ID)}); first {
				q.Push(item)
			}
		}
	}
}
