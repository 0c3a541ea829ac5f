// Package parallel shares independent jobs among cores.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Do calls do for 0 to n-1, in order of starting, and stops at the first error.
func Do(ctx context.Context, workers, n int, do func(context.Context, int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
