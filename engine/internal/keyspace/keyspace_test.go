package keyspace_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/internal/enginetest"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// The oracle is a map of deadlines. Whatever the cycle has or has not reclaimed, a lookup finds
// exactly the keys that are not past theirs.
func TestALookupSeesExactlyTheLiveKeys(t *testing.T) {
	for i, name := range profile.Names() {
		s, rng := enginetest.New(name, []string{"hz 1", "hz 200", "cluster-enabled yes"}[i%3]), rand.New(rand.NewPCG(uint64(i), 1))
		deadlines, shape := map[uint64]engine.Millis{}, s.StringShape(s.Class, 8, profile.Text{Len: 8})
		for range 30_000 {
			s.Wait(time.Duration(rng.IntN(2000)) * time.Microsecond)
			n, deadline := rng.Uint64N(2000), []engine.Millis{s.Now() + 1 + rng.N(engine.Millis(3000)), engine.Never}[rng.IntN(8)/7]
			live := deadlines[n] >= s.Now()
			en, found := s.DB0.Lookup(s.Key(n), engine.Read)
			if found != live || found && en.Deadline() != deadlines[n] {
				t.Fatalf("%s at %d: found is %v for a key with deadline %d", name, s.Now(), found, deadlines[n])
			}
			switch action := rng.IntN(5); {
			case action == 0:
				s.DB0.Delete(s.Key(n), engine.Deleted)
				deadline = 0
			case action == 1 && found:
				en.SetDeadline(deadline)
			case action == 2:
				list := s.DB0.NewList(s.Key(n), engine.Label{Len: 8}, deadline)
				list.Push(profile.Text{Len: 5})
				list.Done()
			default:
				s.DB0.Set(s.Key(n), shape, deadline)
			}
			deadlines[n] = deadline
		}
		if err := s.Audit(); err != nil {
			t.Error(name, err)
		}
	}
}

func TestAScanReturnsEveryKeyThoughTheTableGrowsAndTakesTime(t *testing.T) {
	s := enginetest.New("redis-7.4")
	s.Load(0, 5000, time.Hour)
	seen, start := map[engine.Key]bool{}, s.Now()
	shape, added := s.StringShape(s.Class, 8, profile.Text{Len: 8}), uint64(5000)
	for cursor, first := uint64(0), true; cursor != 0 || first; first = false {
		cursor = s.DB0.Scan(cursor, 100, nil, func(en engine.Entry) { seen[en.Key()] = true })
		for range 100 {
			added++
			s.DB0.Set(s.Key(added), shape, engine.Never)
		}
	}
	for n := range uint64(5000) {
		if !seen[s.Key(n)] {
			t.Fatalf("key %d was missed", n)
		}
	}
	if stats := s.Stats(); s.Now()-start != engine.MillisAt(stats.ScanTime) || s.Now() == start || stats.LongestStall.Cause.String() != "a SCAN call" {
		t.Errorf("the clock moved %d ms: %+v", s.Now()-start, stats)
	}
}

func TestARestartDropsTheDeadButSizesTablesForThem(t *testing.T) {
	s := enginetest.New("redis-7.2")
	s.SetActiveExpiry(false)
	s.Load(0, 1000, time.Second)
	s.Load(0, 100, time.Hour)
	s.Wait(2 * time.Second)
	if s.Restart(); s.DB0.Len() != 100 || s.Stats().DroppedKeys != 1000 || s.Memory().Tables != 2*8*2048 {
		t.Errorf("%d keys, %+v", s.DB0.Len(), s.Memory())
	}
}
