package heapguard_test

import (
	"context"
	"runtime"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/cmd/internal/heapguard"
)

func TestAHeapPastItsLimitCancelsWithACause(t *testing.T) {
	roomy, stop := heapguard.Watch(t.Context(), 1<<40)
	defer stop()
	tight, stop := heapguard.Watch(t.Context(), 32<<20)
	defer stop()
	held := make([]byte, 64<<20)
	runtime.GC()
	<-tight.Done()
	if runtime.KeepAlive(held); roomy.Err() != nil || !strings.Contains(context.Cause(tight).Error(), "32 MiB") {
		t.Error(roomy.Err(), context.Cause(tight))
	}
}
