package profile

import (
	"math/bits"
	"time"
)

// PageBytes is the size of a page of memory.
const PageBytes = 4096

// Process describes what a server takes beyond used_memory. The sizes are those of an empty one.
type Process struct {
	UncountedBytes int64 // allocator_allocated less used_memory
	UnusedBytes    int64 // allocator_active less that
	MetadataBytes  int64 // allocator_resident less that
	CodeBytes      int64 // used_memory_rss less that
	ChildBytes     int64 // rdb_last_cow_size

	PadsLarge   bool // an allocation too large for a slab gets one more page
	FreesLazily bool // pages count in RSS for as long again after the allocator has let go of them

	// The thread's cache holds this many slabs' worth of a class's regions, up to that many.
	CachedSlabs, MostCached int64

	ChildFreesValues   bool   // once it has written them
	ExpiryWritesObject bool   // the cycle writes to a key's object as it frees it
	BuffersRewrite     bool   // a child that rewrites the log also holds the writes made meanwhile
	DefragCPUPercent   [2]int // the least and the most, by default
	// DefragSlice is the longest that defragmentation runs at a time; 0 if it takes a tick's share at once.
	DefragSlice time.Duration
}

// FixedBytes returns how far an empty server's RSS is above its used_memory.
func (p *Process) FixedBytes() int64 {
	return p.UncountedBytes + p.UnusedBytes + p.MetadataBytes + p.CodeBytes
}

// A SizeClass is one of the sizes that the allocator hands out, by number. 0 is no allocation.
type SizeClass uint8

// ClassOf returns the smallest class that holds that many bytes.
func ClassOf(bytes int64) SizeClass {
	if bytes <= 64 {
		return SizeClass((bytes + 7) / 8)
	}
	doublings := bits.Len64(uint64(bytes-1)) - 7
	return SizeClass(4*doublings + int((bytes-1)>>(doublings+4)) + 5)
}

// Bytes returns the class's size.
func (c SizeClass) Bytes() int64 {
	if c <= 8 {
		return 8 * int64(c)
	}
	return int64(5+(c-9)%4) << (4 + (c-9)/4)
}

const largestInASlab = 14 << 10

// Slab returns the size of the run of pages from which the class is cut, and how many it holds. That is
// the fewest whole pages that it divides. A large class has its pages to itself.
func (p *Process) Slab(c SizeClass) (bytes, regions int64) {
	size := c.Bytes()
	switch {
	case size <= largestInASlab:
		regions = PageBytes >> min(bits.TrailingZeros64(uint64(size)), 12)
		return regions * size, regions
	case p.PadsLarge:
		return size + PageBytes, 1
	}
	return size, 1
}

const largestCached = 32 << 10

// CachedRegions returns how many freed regions of a class the thread's cache can hold.
func (p *Process) CachedRegions(c SizeClass) int64 {
	const least = 20
	if c == 0 || c.Bytes() > largestCached {
		return 0
	}
	_, regions := p.Slab(c)
	return min(max(p.CachedSlabs*regions, least), p.MostCached)
}

// ChildReuses reports whether a child compresses each value of that class into the place of the one before. A
// smaller one has a buffer kept for it.
func (p *Process) ChildReuses(c SizeClass) bool {
	return p.ChildFreesValues && c.Bytes() > 8<<10 && c.Bytes() <= largestCached
}

// A Role is what one of a key's or a member's allocations is for.
type Role uint8

const (
	EntryRole    Role = iota // its entry in the table
	NameRole                 // its name, if that is apart
	ObjectRole               // its header, with whatever is embedded in that
	TextRole                 // its value, if that is apart
	DeadlineRole             // its entry in the table of deadlines
	Roles
)

// A Footprint is the allocations of one key or member.
type Footprint [Roles]SizeClass

// Allocated is a size, and the allocations that make it up.
type Allocated struct {
	Size
	Footprint Footprint
}

// with adds an allocation, of which MEMORY USAGE counts usage.
func (a Allocated) with(role Role, bytes, usage int64) Allocated {
	a.Used, a.Usage, a.Footprint[role] = a.Used+bytes, a.Usage+usage, ClassOf(bytes)
	return a
}

// and is with for an allocation that MEMORY USAGE counts whole.
func (a Allocated) and(role Role, bytes int64) Allocated { return a.with(role, bytes, bytes) }
