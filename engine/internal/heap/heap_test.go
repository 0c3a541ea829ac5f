package heap_test

import (
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/internal/enginetest"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// thinned returns a server that had 100,000 keys, a minute after all but some were deleted.
func thinned(stays func(n uint64) bool) *enginetest.Server {
	s := enginetest.New("redis-7.4")
	shape := s.StringShape(s.Class, 10, profile.Text{Len: 500})
	for n := range uint64(100_000) {
		s.DB0.Set(s.Key(n), shape, engine.Never)
	}
	for n := range uint64(100_000) {
		if !stays(n) {
			s.DB0.Delete(s.Key(n), engine.Deleted)
		}
	}
	s.Wait(time.Minute)
	return s
}

func waste(s *enginetest.Server) int64 { return s.Process().Active - s.Process().Allocated }

func TestWhichKeysDieTogetherDecidesWhatComesBack(t *testing.T) {
	together, apart := thinned(func(n uint64) bool { return n < 10_000 }), thinned(func(n uint64) bool { return n%10 == 0 })
	if together.Memory().Used != apart.Memory().Used || waste(together) > 2<<20 || waste(apart) < 20<<20 {
		t.Errorf("together %+v, and apart %+v", together.Process(), apart.Process())
	}
	if pinned := apart.Pinned()[apart.Class]; !simtest.Near(float64(pinned), float64(waste(apart)), 0.05) {
		t.Errorf("the keys pin %d of %d bytes", pinned, waste(apart))
	}
	if apart.Restart(); waste(apart) > 2<<20 {
		t.Errorf("after a restart: %+v", apart.Process())
	}
}

func TestTheThreadCacheKeepsSlabsUntilThereIsTraffic(t *testing.T) {
	for release, least := range map[string]int64{"redis-7.4": 1 << 20, "redis-8.8": 4 << 20} {
		s := enginetest.New(release)
		shape := s.StringShape(s.Class, 10, profile.Text{Len: 300})
		for n := range uint64(200_000) {
			s.DB0.Set(s.Key(n), shape, engine.Never)
		}
		s.Wait(time.Second)
		s.DB0.Flush()
		s.Wait(time.Minute)
		idle := waste(s)
		for range 100_000 {
			s.DB0.Lookup(s.Key(0), engine.Read)
		}
		if s.Wait(time.Second); idle-waste(s) < least || waste(s) > 1<<20 {
			t.Errorf("%s: %d bytes when idle, and %d after some reads", release, idle, waste(s))
		}
	}
}

func TestAFewKeysOfManySizesWasteLittle(t *testing.T) {
	s := enginetest.New("redis-7.4")
	for n := range uint64(5000) {
		s.DB0.Set(s.Key(n), s.StringShape(s.Class, 10, profile.Text{Len: int64(n * 37 % 1000)}), s.Now()+10_000)
		if s.Wait(30 * time.Millisecond); waste(s) > 1<<20 {
			t.Fatalf("%d bytes are unused beside %d in use", waste(s), s.Memory().Used)
		}
	}
}

func TestAHashThatIsWrittenWholePinsOnlyItsOwnSlabs(t *testing.T) {
	s := enginetest.New("redis-7.4")
	shape := s.MemberShape(profile.Hash, profile.Text{Len: 10}, profile.Text{Len: 100})
	const hashes, fields = 600, 1000
	for n := range uint64(hashes) {
		c := s.DB0.NewCollection(s.Key(n), profile.Hash, engine.Label{Len: 8}, engine.Never)
		c.WrittenWhole(fields)
		for field := range uint64(fields) {
			c.Put(s.NumberedMember(field), shape, engine.Never)
		}
		c.Done()
	}
	full := s.Memory().Used
	for n := range uint64(hashes) {
		if n%7 != 0 {
			s.DB0.Delete(s.Key(n), engine.Deleted)
		}
	}
	if s.Wait(time.Minute); waste(s) > full/8 {
		t.Errorf("%d of %d bytes stay unused", waste(s), full)
	}
}

func TestFreedPagesGoBackSlowly(t *testing.T) {
	s := enginetest.New("redis-7.4")
	s.DB0.Set(s.Key(1), s.StringShape(s.Class, 10, profile.Text{Len: 1 << 20}), engine.Never)
	empty := s.Process().RSS
	s.Load(0, 500_000, time.Hour)
	s.Wait(time.Second)
	full := s.Process().RSS
	s.DB0.Flush()
	s.Wait(time.Second)
	soon := s.Process().RSS
	if s.Wait(time.Minute); soon < (full+empty)/2 || s.Process().RSS > empty+2<<20 || s.Peaks().RSS < full {
		t.Errorf("%d, then %d, %d and %d", empty, full, soon, s.Process().RSS)
	}
}
