package play

import (
	"iter"
)

// blocks yields requests a block at a time. Next fills a buffer with them, and returns none at
// the end. With ahead, another core makes them meanwhile; requests never depend on the answers,
// so that changes nothing.
func blocks[T any](next func(buf []T) []T, ahead bool) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if !ahead {
			buf := make([]T, 512)
			for block := next(buf); len(block) > 0 && yield(block); {
				block = next(buf)
			}
			return
		}
		const buffers, each = 4, 32768
		empty, full := make(chan []T, buffers), make(chan []T, buffers)
		for range buffers {
			empty <- make([]T, each)
		}
		go func() {
			defer close(full)
			for buf := range empty {
				block := next(buf[:each])
				if len(block) == 0 {
					return
				}
				full <- block
			}
		}()
		for block := range full {
			if !yield(block) {
				break
			}
			empty <- block
		}
		for close(empty); len(<-full) > 0; { // wait for next to be let go of
		}
	}
}
