package main

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/maypok86/otter/v2"
)

// The peers' work is that of the "lifetimes" scenario: 10,000 new keys a second, each for 100 s.
const (
	writesPerSecond = 10_000
	ttl             = 100 * time.Second
	tick            = 100 * time.Millisecond
	writesPerTick   = writesPerSecond / int(time.Second/tick)
)

var peers = map[string]func(lifetimes int) error{
	"otter":     func(n int) error { return otterLifetimes(n, func(i int) string { return "k:" + strconv.Itoa(i) }) },
	"otter-int": func(n int) error { return otterLifetimes(n, func(i int) int { return i }) },
	"miniredis": miniredisLifetimes,
}

type fakeClock struct{ nanos atomic.Int64 }

func (c *fakeClock) NowNano() int64                      { return c.nanos.Load() }
func (c *fakeClock) Tick(time.Duration) <-chan time.Time { return nil }

// otterLifetimes runs maintenance on the caller's goroutine, which is otter's fastest set-up.
func otterLifetimes[K comparable](n int, key func(int) K) error {
	clock := &fakeClock{}
	cache, err := otter.New(&otter.Options[K, uint32]{
		ExpiryCalculator: otter.ExpiryWriting[K, uint32](ttl),
		Clock:            clock,
		Executor:         func(task func()) { task() },
	})
	if err != nil {
		return err
	}
	defer cache.StopAllGoroutines()
	for i := range n {
		clock.nanos.Add(int64(time.Second / writesPerSecond))
		if cache.Set(key(i), 100); i%writesPerTick == 0 {
			cache.CleanUp()
		}
	}
	return nil
}

func miniredisLifetimes(n int) error {
	server := miniredis.NewMiniRedis()
	for i := range n {
		key := strconv.Itoa(i)
		if err := server.Set(key, "v"); err != nil {
			return err
		}
		if server.SetTTL(key, ttl); i%writesPerTick == 0 {
			server.FastForward(tick)
		}
	}
	return nil
}
