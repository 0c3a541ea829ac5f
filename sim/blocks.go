package sim

import (
	"iter"

	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A source fills a buffer with the next requests, and returns none at the end.
type source interface {
	Next(buf []traffic.Op) []traffic.Op
}

// blocks yields a source's requests a block at a time. With ahead, another core makes them
// meanwhile; requests never depend on the answers, so that changes nothing.
func blocks(s source, ahead bool) iter.Seq[[]traffic.Op] {
	return func(yield func([]traffic.Op) bool) {
		if !ahead {
			buf := make([]traffic.Op, 512)
			for ops := s.Next(buf); len(ops) > 0 && yield(ops); {
				ops = s.Next(buf)
			}
			return
		}
		const buffers, opsEach = 4, 32768
		empty, full := make(chan []traffic.Op, buffers), make(chan []traffic.Op, buffers)
		for range buffers {
			empty <- make([]traffic.Op, opsEach)
		}
		defer close(empty)
		go func() {
			defer close(full)
			for buf := range empty {
				ops := s.Next(buf[:opsEach])
				if len(ops) == 0 {
					return
				}
				full <- ops
			}
		}()
		for ops := range full {
			if !yield(ops) {
				return
			}
			empty <- ops
		}
	}
}
