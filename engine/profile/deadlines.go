package profile

import "math/bits"

// Redis keeps the deadlines of a hashtable's members in one plain list of up to 16, and beyond
// that in a radix tree of such lists. The tree stays until the last deadline is gone, and MEMORY
// USAGE leaves it out.
//
// These sizes were measured on 7.4 and 8.8, as what 20,000 fields with TTLs add to used_memory
// beyond the fields themselves, and the "fields" rows of engine/testdata/memory-values.csv hold
// the model to them. They also follow from the layout:
const (
	plainListMembers = 16
	treeBytes        = 100 // the tree's header, its root, and the first list's header

	// Lists of one deadline are chained, each behind a 24-byte header.
	sharedDeadlineBytes = 24.0 / plainListMembers
	// Otherwise a full list is halved, and each half of 8 has a 16-byte header, a 16-byte leaf and
	// about 10 bytes of its parent node.
	millisecondApartBytes = 5.3
	// Where deadlines differ in more than their last byte, each leaf needs a 16-byte node above it.
	secondApartBytes = 7.4
)

// orderedIndexBytes interpolates between those three spacings.
func orderedIndexBytes(of *Contents, spanMillis int64) int64 {
	if of.MostTTLs <= plainListMembers {
		return 0
	}
	gap := float64(spanMillis) / float64(of.WithTTL)
	each := sharedDeadlineBytes + (millisecondApartBytes-sharedDeadlineBytes)*gap
	if gap > 1 {
		doublings := min(bits.Len64(uint64(gap))-1, 10)
		each = millisecondApartBytes + (secondApartBytes-millisecondApartBytes)*float64(doublings)/10
	}
	return treeBytes + int64(each*float64(of.WithTTL))
}

// VectorIndexMembers is the most deadlines that Valkey keeps in one sorted vector.
const VectorIndexMembers = 127

// sampledIndexBytes returns the size of Valkey's index over a hash's deadlines: nothing for one,
// then a vector, then a table that takes tableBytes.
func (s *Sizer) sampledIndexBytes(members, tableBytes int64) int64 {
	switch {
	case members <= 1:
		return 0
	case members <= VectorIndexMembers:
		return s.Collections.Alloc(8 + 8*members)
	}
	return 200 + tableBytes
}
