package profile

import "math/bits"

// Alloc returns the bytes that the allocator hands out for a request: multiples of 8 up to 64,
// then four size classes per doubling.
func Alloc(request int64) int64 {
	step := int64(8)
	if request > 64 {
		step = 1 << (bits.Len64(uint64(request-1)) - 3)
	}
	return (request + step - 1) &^ (step - 1)
}

// stringRequest returns the bytes requested for a string: a header, the text and a terminator.
func stringRequest(length int64) int64 {
	header := int64(9)
	switch {
	case length > 0 && length < 32:
		header = 1
	case length < 253:
		header = 3
	case length < 65_531:
		header = 5
	}
	return header + length + 1
}

func stringAlloc(length int64) int64 { return Alloc(stringRequest(length)) }

// shortStringUsage is what Redis 8's MEMORY USAGE counts for a string: it does not ask the
// allocator about those with a one-byte header.
func shortStringUsage(length int64) int64 {
	if length < 32 {
		return stringRequest(length)
	}
	return stringAlloc(length)
}
