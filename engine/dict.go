package engine

import (
	"cmp"
	"math"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// A dict is one of the real server's hash tables, reduced to counters.
type dict struct {
	keys    int64
	slack   int64 // how many keys may come or go before size and bytes need review
	granted int64 // slack when it was last set
	buckets int64
	bytes   int64

	// Where the last key of a chain needs no entry, a key keeps the entry that it was given on
	// arrival until the next rehash, so a table that churns has more than one that only grew.
	entries  float64
	measured int64 // keys when entries was last worked out

	basis int64 // the bucket count that it is for

	old    int64   // buckets in the array being left; 0 unless rehashing
	moved  float64 // how many of them are done
	stride float64 // how many one rehash step gets through, on average
	fill   float64 // keys per bucket in the part not yet moved
	listed bool    // in its index's list of rehashing tables
}

// A budget says whether a table may take more memory.
type budget interface{ hasRoomFor(bytes int64) bool }

type unlimited struct{}

func (unlimited) hasRoomFor(int64) bool { return true }

// count changes the number of keys, and reports whether size and bytes need review.
func (d *dict) count(change int64) bool {
	d.keys += change
	d.slack -= max(change, -change)
	return d.slack < 0
}

// sparse reports whether the active cycle finds the table too empty to be worth examining.
func (d *dict) sparse() bool {
	buckets := d.buckets + d.old
	return buckets > 4 && d.keys*100 < buckets
}

// cursorBuckets returns how many steps take a cursor round the table.
func (d *dict) cursorBuckets() int64 {
	if d.old > 0 {
		return min(d.old, d.buckets)
	}
	return d.buckets
}

// resize starts a resize if the count calls for one, after keys came (grew) or went.
func (d *dict) resize(rules *profile.Tables, grew bool, b budget) {
	switch {
	case d.buckets == 0:
		d.buckets = rules.Bucket.Grown(d.keys)
	case grew && d.keys > d.buckets*rules.Bucket.Slots():
		d.grow(rules, d.keys, b)
	case !grew && rules.ShrinkOnDelete:
		d.shrink(rules, b)
	}
}

func (d *dict) grow(rules *profile.Tables, keys int64, b budget) {
	buckets := rules.Bucket.Fitting(keys)
	forced := float64(d.keys) > rules.ForcedFill*float64(d.buckets*rules.Bucket.Slots())
	if d.old == 0 && (forced || b.hasRoomFor(rules.Bucket.ArrayBytes(buckets))) {
		d.startRehash(buckets)
	}
}

func (d *dict) shrink(rules *profile.Tables, b budget) {
	if d.old > 0 || d.keys > d.shrinkAt(rules) {
		return
	}
	buckets := rules.Bucket.Fitting(d.keys)
	if !rules.ShrinkNeedsRoom || b.hasRoomFor(rules.Bucket.ArrayBytes(buckets)) {
		d.startRehash(buckets)
	}
}

// shrinkAt returns the largest key count at which the table shrinks.
func (d *dict) shrinkAt(rules *profile.Tables) int64 {
	if d.buckets <= rules.Bucket.Least() {
		return -1
	}
	return int64(rules.ShrinkFill * float64(d.buckets*rules.Bucket.Slots()))
}

// measure brings bytes up to date, and works out for how long it holds.
func (d *dict) measure(rules *profile.Tables) {
	arrivals := (d.granted - d.slack + d.keys - d.measured) / 2
	capacity, least := d.buckets*rules.Bucket.Slots(), int64(1)
	if rules.ShrinkOnDelete {
		least = max(least, d.shrinkAt(rules)+1)
	}
	// Overflow changes with every key. Following it in steps of 1/256 of the table is exact to
	// 0.4% of the overflow, and keeps exponentials off the hot path.
	d.slack = max(0, min(capacity-d.keys, d.keys-least, capacity>>8))
	if d.keys > capacity { // maxmemory has put growth off; it need not be asked again for every key
		d.slack = capacity >> 12
	}
	d.bytes = rules.HeaderBytes + rules.Bucket.ArrayBytes(d.buckets+d.old)
	switch home := cmp.Or(d.old, d.buckets); {
	case d.buckets == 0:
		d.bytes, d.basis = 0, 0
	case rules.Bucket == profile.SevenSlots:
		d.bytes += int64(profile.OverflowBucketBytes(home, d.keys))
	case rules.Bucket == profile.ChainedInline:
		d.followEntries(home, arrivals)
		d.bytes += int64(profile.ChainEntryBytes * d.entries)
	}
	d.granted, d.measured = d.slack, d.keys
}

func (d *dict) followEntries(buckets, arrivals int64) {
	if d.basis != buckets || d.keys == 0 {
		d.basis, d.entries = buckets, profile.ChainEntries(buckets, d.keys)
		return
	}
	if arrivals > 0 {
		// An arrival needs an entry if its bucket is occupied.
		others := float64(d.measured+d.keys-1) / 2
		d.entries -= float64(arrivals) * math.Expm1(-others/float64(buckets))
	}
	d.entries *= float64(d.keys) / float64(d.measured+arrivals)
}

func (d *dict) startRehash(buckets int64) {
	if d.keys > 0 {
		d.old, d.moved, d.fill = d.buckets, 0, math.Inf(1)
		d.measureStride()
	}
	d.buckets = buckets
}

// measureStride follows deletions, which thin the old array. A step moves one non-empty bucket
// and gives up after ten empty ones.
func (d *dict) measureStride() {
	d.fill = min(d.fill, float64(d.keys)/float64(d.old))
	d.stride = 10
	if occupied := -math.Expm1(-d.fill); occupied > 0 {
		d.stride = -math.Expm1(-10*d.fill) / occupied
	}
}

// step advances any rehash by that many table operations, and reports whether that finished it.
func (d *dict) step(operations int64) bool {
	if d.old == 0 {
		return false
	}
	if d.moved += d.stride * float64(operations); d.moved < float64(d.old) && d.keys > 0 {
		return false
	}
	d.old = 0
	return true
}
