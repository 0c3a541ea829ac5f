package engine

import (
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A queue yields its entries lowest rank first. Entries are never updated in place: whoever pops
// one checks that it still holds.
//
// A heap of millions would miss the cache at every level, so a long queue keeps only its lowest
// sixteenth in the heap. The rest waits unsorted, and is sifted when the heap runs out.
type queue struct {
	heap    []queued // four-way; empty only if far is too
	far     []queued // all above horizon
	horizon int64
	settled int // the heap's length when it was last filled
}

type queued struct {
	rank int64
	id   uint64 // a member's position, or a collection's number
}

const smallHeap = 4096

func (q *queue) len() int { return len(q.heap) + len(q.far) }

// lowest returns the first entry, or one of the highest rank if there is none.
func (q *queue) lowest() queued {
	if len(q.heap) == 0 {
		return queued{rank: math.MaxInt64}
	}
	return q.heap[0]
}

func (q *queue) push(item queued) {
	if len(q.far) > 0 && item.rank > q.horizon {
		q.far = append(q.far, item)
		return
	}
	if q.siftUp(item); len(q.heap) > 4*q.settled+smallHeap {
		q.far, q.heap = append(q.far, q.heap...), q.heap[:0]
		q.refill()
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

func (q *queue) refill() {
	var sample [128]int64
	for i := range sample {
		sample[i] = q.far[i*len(q.far)/len(sample)].rank
	}
	slices.Sort(sample[:])
	if q.horizon = sample[len(sample)/16]; len(q.far) < smallHeap/2 {
		q.horizon = math.MaxInt64
	}
	kept := 0
	for _, item := range q.far {
		if item.rank <= q.horizon {
			q.siftUp(item)
		} else {
			q.far[kept] = item
			kept++
		}
	}
	q.far, q.settled = q.far[:kept], len(q.heap)
}

func (q *queue) pop() queued {
	last := len(q.heap) - 1
	top, item, h := q.heap[0], q.heap[last], q.heap[:last]
	if q.heap = h; last == 0 {
		if len(q.far) > 0 {
			q.refill()
		}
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
	if q.heapUpTo(limit, 0, visit) && limit > q.horizon {
		for _, item := range q.far {
			if item.rank <= limit && !visit(item) {
				return
			}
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
	old := append(q.far, q.heap...)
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
