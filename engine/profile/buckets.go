package profile

import (
	"math"
	"math/bits"
	"sync"
)

// Slots returns how many keys one bucket is meant to hold.
func (b Bucket) Slots() int64 {
	if b == SevenSlots {
		return 7
	}
	return 1
}

// Least returns the smallest bucket count.
func (b Bucket) Least() int64 {
	if b == SevenSlots {
		return 1
	}
	return 4
}

// Fitting returns the bucket count that a resize picks for that many keys.
func (b Bucket) Fitting(keys int64) int64 {
	if b == SevenSlots {
		keys = (keys*5 + 31) / 32 // aims at 6.4 keys a bucket
	}
	return max(b.Least(), powerOfTwo(keys))
}

// Grown returns the bucket count of a table that has only ever grown, to that many keys.
func (b Bucket) Grown(keys int64) int64 {
	return max(b.Least(), powerOfTwo((keys+b.Slots()-1)/b.Slots()))
}

func powerOfTwo(atLeast int64) int64 { return 1 << bits.Len64(uint64(max(atLeast, 1)-1)) }

// ArrayBytes returns the size of the bucket array alone.
func (b Bucket) ArrayBytes(buckets int64) int64 {
	if b == SevenSlots {
		return 64 * buckets
	}
	return 8 * buckets
}

// chainEntryBytes is the size of an entry in a ChainedInline table.
const chainEntryBytes = 16

// ChainEntries returns the expected number of entries in a freshly filled ChainedInline table.
func ChainEntries(buckets, keys int64) float64 {
	return float64(keys) + float64(buckets)*math.Expm1(-float64(keys)/float64(buckets))
}

// overflowBucketBytes returns the expected size of the buckets that hang off a SevenSlots array.
func overflowBucketBytes(buckets, keys int64) float64 {
	if keys <= SevenSlots.Slots() {
		return 0
	}
	fill := float64(keys) / float64(buckets)
	at := min(fill*overflowSteps, overflowSteps*overflowMaxFill-1)
	table, i := overflowBuckets(), int(at)
	return 64 * float64(buckets) * (table[i] + (table[i+1]-table[i])*(at-float64(i)))
}

const (
	overflowSteps   = 16
	overflowMaxFill = 40
)

// overflowBuckets tabulates, by fill, the mean number of extra buckets behind a seven-slot bucket.
// Keys per bucket are Poisson, and each link costs a slot.
var overflowBuckets = sync.OnceValue(func() []float64 {
	table := make([]float64, overflowSteps*overflowMaxFill+1)
	for i := range table {
		fill := float64(i) / overflowSteps
		p := math.Exp(-fill)
		for keys := 1; keys < 30+2*int(fill); keys++ {
			p *= fill / float64(keys)
			table[i] += p * float64(max(0, keys-2)/6)
		}
	}
	return table
})

// Bytes returns the size of a table whose arrays have that many buckets in all. Its keys lie in
// an array of home buckets. Entries counts only for a ChainedInline table.
func (t *Tables) Bytes(buckets, home, keys int64, entries float64) int64 {
	bytes := t.HeaderBytes + t.Bucket.ArrayBytes(buckets)
	switch {
	case buckets == 0:
		return 0
	case t.Bucket == SevenSlots:
		return bytes + int64(overflowBucketBytes(home, keys))
	case t.Bucket == ChainedInline:
		return bytes + int64(chainEntryBytes*entries)
	}
	return bytes
}

// Grown returns the buckets and the size of a table that has only ever grown, to that many keys.
func (t *Tables) Grown(keys int64) (buckets, bytes int64) {
	if keys == 0 {
		return 0, 0
	}
	buckets = t.Bucket.Grown(keys)
	return buckets, t.Bytes(buckets, buckets, keys, ChainEntries(buckets, keys))
}
