// Package heapguard stops a job that takes far more memory than was estimated, before the system ends
// the whole process.
package heapguard

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/dustin/go-humanize"
)

// Watch returns a context that is cancelled, with a cause, once the live heap passes a limit.
func Watch(ctx context.Context, limitBytes int64) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		over := func() bool { metrics.Read(live); return live[0].Value.Uint64() > uint64(limitBytes) }
		for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if !over() {
				continue
			}
			if runtime.GC(); over() { // the figure may have been that of a job that has ended
				cancel(fmt.Errorf("this needs more than the %s of memory that is available; use a larger scale or fewer keys", humanize.IBytes(uint64(limitBytes))))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
