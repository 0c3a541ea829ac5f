package evict_test

import (
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/internal/enginetest"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// halve gives a server 4,000 keys, of which the even ones have just been read and have the later
// deadline, then takes away the room for 2,000. It returns the share of the rest that is even.
func halve(policy string) float64 {
	s := enginetest.New("redis-7.4", "maxmemory-policy "+policy)
	shape := s.StringShape(s.Class, 10, profile.Text{Len: 1000})
	for n := range uint64(4000) {
		s.DB0.Set(s.Key(n), shape, s.Now()+7_200_000-engine.Millis(n%2)*3_600_000)
	}
	s.Wait(10 * time.Second)
	for n := range uint64(2000) {
		s.DB0.Lookup(s.Key(2*n), engine.Read)
	}
	c := s.Config()
	c.MaxMemoryBytes = s.Memory().Used - s.ClassStats(s.Class).Bytes/2
	s.Configure(c)
	s.MakeRoom()
	s.Wait(time.Second)
	even := 0.0
	for n := range uint64(2000) {
		if _, ok := s.DB0.Peek(s.Key(2 * n)); ok {
			even++
		}
	}
	return even / float64(s.DB0.Len())
}

// Sampling five keys at a time is not exact, and a share of 2,000 has a deviation of about 0.01.
func TestEachPolicyKeepsWhatItFavours(t *testing.T) {
	for policy, want := range map[string][2]float64{
		"allkeys-lru": {0.8, 0.95}, "allkeys-lfu": {0.8, 0.95}, "volatile-ttl": {0.8, 0.95}, "allkeys-random": {0.46, 0.54}, "noeviction": {0.5, 0.5},
	} {
		if got := halve(policy); got < want[0] || got > want[1] {
			t.Errorf("%s: %.3f of those left are favoured, want %v", policy, got, want)
		}
	}
}

func TestAVolatilePolicyRefusesWhenNoKeyHasATTL(t *testing.T) {
	s := enginetest.New("redis-7.4", "maxmemory-policy volatile-lru", "maxmemory 2mb")
	s.DB0.Set(s.Key(1), s.StringShape(s.Class, 10, profile.Text{Len: 2 << 20}), engine.Never)
	if s.MakeRoom() || s.DB0.Len() != 1 {
		t.Errorf("%+v", s.Stats())
	}
}

func TestOnlyOlderReleasesEvictEverythingInOneStall(t *testing.T) {
	for server, long := range map[string]bool{"redis-5.0": true, "redis-7.4": false} {
		s := enginetest.New(server, "maxmemory-policy allkeys-random")
		s.Load(0, 100_000, time.Hour)
		c := s.Config()
		c.MaxMemoryBytes = s.Memory().Used / 2
		s.Configure(c)
		s.MakeRoom()
		if s.Wait(time.Second); s.Memory().Used > c.MaxMemoryBytes || s.Stats().LongestStall.Length > 10*time.Millisecond != long {
			t.Errorf("%s: %+v", server, s.Stats())
		}
	}
}
