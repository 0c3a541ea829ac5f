package engine

import "github.com/ttlsim/ttlsim/engine/internal/slots"

// A queue is a four-way min-heap of positions. Entries are never updated in place: whoever pops
// one checks that it still holds.
type queue []queued

type queued struct {
	rank int64
	pos  slots.Pos
}

func (q *queue) push(item queued) {
	*q = append(*q, item)
	h, i := *q, len(*q)-1
	for ; i > 0 && h[(i-1)/4].rank > item.rank; i = (i - 1) / 4 {
		h[i] = h[(i-1)/4]
	}
	h[i] = item
}

func (q *queue) pop() {
	last := len(*q) - 1
	item, h := (*q)[last], (*q)[:last]
	if *q = h; last == 0 {
		return
	}
	i := 0
	for first := 1; first < len(h); first = 4*i + 1 {
		least, rank := first, h[first].rank
		for j := first + 1; j < min(first+4, len(h)); j++ {
			if r := h[j].rank; r < rank {
				least, rank = j, r
			}
		}
		if rank >= item.rank {
			break
		}
		h[i], i = h[least], least
	}
	h[i] = item
}

// upTo calls visit for each entry of rank at most limit below entry i, until it returns false.
func (q queue) upTo(limit int64, i int, visit func(queued) bool) bool {
	if i >= len(q) || q[i].rank > limit {
		return true
	}
	more := visit(q[i])
	for child := 4*i + 1; more && child <= 4*i+4; child++ {
		more = q.upTo(limit, child, visit)
	}
	return more
}

// tidy drops the entries that no longer hold, once they outnumber the live ones.
func (q *queue) tidy(live int64, holds func(queued) bool) {
	if int64(len(*q)) <= 2*live+32 {
		return
	}
	old := *q
	*q = (*q)[:0]
	var kept slots.Table
	for _, item := range old {
		if holds(item) {
			if _, first := kept.Add(slots.Slot{Pos: item.pos}); first {
				q.push(item)
			}
		}
	}
}
