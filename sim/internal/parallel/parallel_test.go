package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
)

func TestTheFirstErrorStopsTheRest(t *testing.T) {
	failure, started := errors.New("no"), atomic.Int64{}
	err := Do(t.Context(), 2, 1000, func(ctx context.Context, i int) error {
		if started.Add(1); i == 1 {
			return failure
		}
		<-ctx.Done()
		return nil
	})
	if err != failure || started.Load() > 4 {
		t.Errorf("%v, after %d jobs", err, started.Load())
	}
}
