package engine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A walk collects keys from a table, bucket by bucket.
type walk struct {
	found    []slots.Slot
	scale    int64
	counted  int // found, less any riders
	want     int
	steps    int
	maxSteps int
}

func (e *Engine) newWalk(scale int64, want, maxSteps int) walk {
	return walk{found: e.found[:0], scale: scale, want: want, maxSteps: maxSteps}
}

func (w *walk) done() bool { return w.counted >= w.want || w.steps >= w.maxSteps }

// collect takes the keys of [from, to), stopping early once it has counted up to limit.
func (w *walk) collect(x *index, from, to slots.Pos, limit int) {
	for w.counted < limit {
		have, room := len(w.found), min(limit-w.counted, gatherChunk)
		if cap(w.found) < have+room {
			w.found = slices.Grow(w.found, room)
			x.e.found = w.found
		}
		n := x.gather(w.found[have:have+room], from, to)
		w.found = w.found[:have+n]
		w.counted += n
		if w.scale > 1 {
			for _, s := range w.found[have:] {
				if isRider(s) {
					w.counted--
				}
			}
		}
		if n < room {
			return
		}
		from = w.found[have+n-1].Pos + 1
	}
}

// width returns the length of one bucket's interval.
func (x *index) width(buckets, scale int64) slots.Pos {
	if scale >= buckets {
		return x.partSpan
	}
	return ((x.partSpan-1)>>bits.TrailingZeros64(uint64(buckets)) + 1) * slots.Pos(scale)
}

// inScanOrder walks up from cursor until the walk is done, always finishing a bucket, and
// returns the next cursor: 0 at the table's end.
func (w *walk) inScanOrder(x *index, cursor slots.Pos, skipSparse bool) slots.Pos {
	for cursor < end && !w.done() {
		d := x.dictAt(cursor)
		start := slots.Pos(0)
		if len(x.parts) > 1 {
			start = cursor - cursor%x.partSpan
		}
		stop := min(start+x.partSpan, end)
		switch {
		case d.keys == 0 && (len(x.parts) > 1 || d.buckets == 0):
			cursor = x.nextPartInUse(stop)
		case skipSparse && d.sparse():
			cursor = stop
			w.steps++
		default:
			cursor = w.throughPart(x, x.width(d.cursorBuckets(), w.scale), start, cursor, stop)
		}
	}
	if cursor >= end {
		return 0
	}
	return cursor
}

// oneBucket is inScanOrder for a single step.
func (w *walk) oneBucket(x *index, cursor slots.Pos, skipSparse bool) slots.Pos {
	limit := w.maxSteps
	w.maxSteps = w.steps + 1
	cursor = w.inScanOrder(x, cursor, skipSparse)
	w.maxSteps = limit
	return cursor
}

func (x *index) nextPartInUse(from slots.Pos) slots.Pos {
	var next [1]slots.Slot
	if x.gather(next[:], from, end) == 0 {
		return end
	}
	return next[0].Pos - next[0].Pos%x.partSpan
}

func (w *walk) throughPart(x *index, width, start, cursor, stop slots.Pos) slots.Pos {
	from := cursor - (cursor-start)%width
	if over, reach := bits.Mul64(uint64(width), uint64(w.maxSteps-w.steps)); over == 0 && slots.Pos(reach) < stop-from {
		stop = from + slots.Pos(reach)
	}
	w.collect(x, from, stop, w.want)
	if w.counted < w.want {
		w.steps += int((stop-from-1)/width) + 1
		return stop
	}
	last := w.found[len(w.found)-1].Pos
	steps := (last-from)/width + 1
	w.steps += int(steps)
	stop = min(stop, from+steps*width)
	w.collect(x, last+1, stop, math.MaxInt)
	return stop
}

// interval returns the positions of bucket i in a table of that many buckets, and how many bucket
// numbers there are. Bucket numbers run in the bit-reversed order of their intervals. In a scaled
// run some numbers lie past the end, and ok is false.
func (x *index) interval(i uint64, buckets, scale int64) (from, to slots.Pos, ok bool) {
	width := x.width(buckets, scale)
	rank := bits.Reverse64(i) >> (64 - bucketDigits(buckets, scale))
	from = slots.Pos(rank) * width
	return from, min(from+width, end), from < end
}

// bucketDigits returns how many binary digits a bucket's number has.
func bucketDigits(buckets, scale int64) int {
	return max(0, bits.Len64(uint64(buckets))-bits.Len64(uint64(scale)))
}

// movedAt reports whether the rehash has passed the old bucket that pos hashes to.
func (d *dict) movedAt(pos slots.Pos, partSpan slots.Pos) bool {
	share := float64(pos%partSpan) / float64(partSpan)
	bucket := bits.Reverse64(uint64(share*float64(d.old))) >> (64 - bits.TrailingZeros64(uint64(d.old)))
	return float64(bucket) < d.moved
}

// inIndexOrder walks buckets cursor, cursor+1, ... until the walk is done or has been once round,
// and returns the next cursor.
func (w *walk) inIndexOrder(x *index, cursor uint64) uint64 {
	d := &x.parts[0]
	for i := range uint64(min(2*w.want, 64)) {
		if from, _, ok := x.interval(cursor+i, d.buckets, w.scale); ok {
			x.e.prefetch.Add(x.first.Home(from))
		}
	}
	x.e.Fetch()
	for left := max(1, d.cursorBuckets()/w.scale); left > 0 && !w.done(); cursor++ {
		buckets := d.buckets
		if d.old > 0 {
			w.steps++
			if from, _, ok := x.interval(cursor, d.old, w.scale); ok && !d.movedAt(from, end) {
				buckets = d.old
			}
		}
		if from, to, ok := x.interval(cursor, buckets, w.scale); ok {
			w.collect(x, from, to, math.MaxInt)
			w.steps++
			left--
		}
	}
	return cursor
}

// draw picks a non-empty bucket at random and one key in it, so a key that shares its bucket is
// less likely than a lone one. Riders in the buckets tried come along as often as they would have
// been the pick. The table must not be empty.
func (w *walk) draw(x *index) {
	rng := x.e.rng
	for {
		pos := x.randomPos()
		if len(x.parts) > 1 && x.dictAt(pos).keys == 0 {
			pos = x.nextPartInUse(pos) % end
			pos = min(pos+slots.Pos(rng.Uint64N(uint64(x.partSpan))), end-1)
		}
		d := x.dictAt(pos)
		buckets := d.buckets
		if d.old > 0 {
			inOld := rng.Int64N(d.old+d.buckets) < d.old
			if inOld == d.movedAt(pos, x.partSpan) {
				continue
			}
			if inOld {
				buckets = d.old
			}
		}
		width := x.width(buckets, w.scale)
		from := pos - pos%x.partSpan%width
		have, counted := len(w.found), w.counted
		w.collect(x, from, min(from+width, end), math.MaxInt)
		w.steps++
		if len(w.found) > have && w.keepOne(x.e, have, counted) {
			return
		}
	}
}

// keepOne reduces the bucket just collected, found[have:], to one key and the lucky riders.
// It reports whether that leaves anything.
func (w *walk) keepOne(e *Engine, have, counted int) bool {
	chain, kept := w.counted-counted, have
	pick := 0
	if chain > 1 {
		pick = e.rng.IntN(chain)
	}
	for _, s := range w.found[have:] {
		keep := pick == 0
		if w.scale > 1 && isRider(s) {
			keep = e.rng.IntN(chain+1) == 0
		} else {
			pick--
		}
		if keep {
			w.found[kept] = s
			kept++
		}
	}
	w.found, w.counted = w.found[:kept], counted+min(chain, 1)
	return kept > have
}
