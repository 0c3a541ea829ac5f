package expire_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/internal/enginetest"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// Each test pins a behaviour that was seen on real servers, or read in their source.

func meanExamined(s *enginetest.Server) float64 {
	sum := 0
	for _, r := range s.Rounds {
		sum += r.Examined
	}
	return float64(sum) / float64(len(s.Rounds))
}

func TestRoundsOvershootAsBucketsAreFinished(t *testing.T) {
	for _, c := range []struct {
		server string
		keys   int
		want   float64
	}{{"redis-5.0", 100_000, 20}, {"redis-6.2", 100_000, 20.4}, {"redis-7.4", 100_000, 20.4}, {"valkey-9.1", 62_259, 21.9}, {"valkey-9.1", 111_411, 23.4}} {
		s := enginetest.New(c.server)
		s.Load(0, c.keys, time.Hour)
		// 3,000 rounds put the mean's standard error near 0.05.
		if s.Wait(5 * time.Minute); math.Abs(meanExamined(s)-c.want) > 0.2 {
			t.Errorf("%s with %d keys examines %.2f a round, want %g", c.server, c.keys, meanExamined(s), c.want)
		}
	}
}

func TestTheRepeatRule(t *testing.T) {
	for server, repeats := range map[string]func(engine.Round) bool{
		"redis-5.0": func(r engine.Round) bool { return r.Expired >= 6 },
		"redis-7.2": func(r engine.Round) bool { return r.Expired*100/r.Examined > 10 },
	} {
		s := enginetest.New(server)
		s.Load(0, 80_000, time.Hour)
		s.Load(0, 20_000, time.Second)
		s.Wait(20 * time.Second)
		if i := slices.IndexFunc(s.Rounds, func(r engine.Round) bool { return r.Repeat != repeats(r) }); i >= 0 || len(s.Rounds) <= 200 {
			t.Errorf("%s: of %d rounds, number %d breaks the rule", server, len(s.Rounds), i)
		}
	}
}

func TestDynamicHz(t *testing.T) {
	for _, c := range []struct {
		server        string
		clients, want int
	}{{"redis-7.4", 2009, 10}, {"redis-7.4", 2010, 20}, {"redis-7.4", 1_000_000, 500}, {"valkey-9.1", 5000, 10}} {
		s := enginetest.New(c.server)
		if s.SetClients(c.clients); s.Hz() != c.want {
			t.Errorf("%s with %d clients runs at hz %d, want %d", c.server, c.clients, s.Hz(), c.want)
		}
	}
}

func TestABacklogTakesAFifthOfAnIdleServerAndMostOfABusyOne(t *testing.T) {
	for loopRate, want := range map[float64]float64{0: 0.21, 100_000: 0.6} {
		s := enginetest.New("redis-7.4")
		s.Load(0, 2_000_000, time.Millisecond)
		s.SetLoopRate(loopRate)
		s.Wait(time.Second)
		before := s.Stats().CycleTime
		s.Wait(time.Second)
		if share := (s.Stats().CycleTime - before).Seconds(); !simtest.Near(share, want, 0.12) {
			t.Errorf("at %g turns a second expiry takes %.2f of a core, want %g", loopRate, share, want)
		}
	}
}

func TestOnlyRedis812RunsFastCyclesOnAHighEstimate(t *testing.T) {
	for server, want := range map[string]bool{"redis-8.8": false, "redis-8.12": true} {
		s := enginetest.New(server)
		s.Load(0, 80_000, time.Hour)
		s.Load(0, 20_000, time.Second)
		s.SetLoopRate(1000)
		if s.Wait(10 * time.Second); slices.ContainsFunc(s.Rounds, func(r engine.Round) bool { return r.Fast }) != want {
			t.Errorf("%s: fast cycles should be %v", server, want)
		}
	}
}

func TestASparseTableStallsWithoutActiveRehashing(t *testing.T) {
	for server, want := range map[string]float64{"redis-6.2": 650, "redis-7.4": 735, "redis-8.8": 735, "valkey-9.1": 92} {
		stalled, usual := enginetest.New(server, "activerehashing no"), enginetest.New(server)
		for _, s := range []*enginetest.Server{stalled, usual} {
			s.Load(0, 50_000, time.Second)
			s.Wait(2500 * time.Millisecond)
		}
		// A stall begins somewhere within a round's worth of keys.
		if math.Abs(float64(stalled.DB0.Len())-want) > 25 || usual.DB0.Len() != 0 {
			t.Errorf("%s keeps %d keys (want %g), and %d with active rehashing", server, stalled.DB0.Len(), want, usual.DB0.Len())
		}
	}
}

func TestEmptyDatabasesCountTowardTheSixteenUntil74(t *testing.T) {
	for server, want := range map[string]int{"redis-7.2": 25, "redis-7.4": 100} {
		s := enginetest.New(server, "databases 64")
		s.Load(40, 1000, time.Hour)
		if s.Wait(10 * time.Second); math.Abs(float64(len(s.Rounds)-want)) > 1 {
			t.Errorf("%s gave one database of 64 %d turns in 10 s, want %d", server, len(s.Rounds), want)
		}
	}
}

func TestAvgTTLReadsLowUntil74(t *testing.T) {
	for server, want := range map[string]float64{"redis-7.2": 3880, "redis-8.8": 5000} {
		s, sum := enginetest.New(server), 0.0
		shape := s.StringShape(s.Class, 10, profile.Text{Len: 1})
		for n := range uint64(120_000) {
			s.Wait(500 * time.Microsecond)
			if s.DB0.Set(s.Numbered(s.Class, n), shape, s.Now()+10_000); n >= 60_000 {
				sum += float64(s.DB0.AvgTTL())
			}
		}
		if !simtest.Near(sum/60_000, want, 0.04) {
			t.Errorf("%s: avg_ttl is %.0f, want %g", server, sum/60_000, want)
		}
	}
}

func TestTablesDoubleOnTheRecordedKey(t *testing.T) {
	for server, want := range map[string]string{"redis-7.2": "[1 5 9 17 33 65 129 257 513]", "valkey-9.1": "[1 8 15 29 57 113 225 449 897]"} {
		s := enginetest.New(server)
		shape := s.StringShape(s.Class, 10, profile.Text{Len: 1})
		var grewAt []uint64
		for n := uint64(1); n <= 1000; n++ {
			before := s.Memory().Tables
			if s.DB0.Set(s.Numbered(s.Class, n), shape, engine.Never); float64(s.Memory().Tables) > 1.5*float64(before) {
				grewAt = append(grewAt, n)
			}
		}
		if fmt.Sprint(grewAt) != want {
			t.Errorf("%s grows at %v, want %s", server, grewAt, want)
		}
	}
}

func TestFreeingABigCollectionStallsUnlessLazy(t *testing.T) {
	for setting, stalls := range map[string]bool{"no": true, "yes": false} {
		s := enginetest.New("redis-7.4", "lazyfree-lazy-expire "+setting)
		s.LoadHashes(1, 200_000, s.Now()+1000, engine.Never)
		s.Wait(2 * time.Second)
		if stall := s.Stats().LongestStall; s.DB0.Len() != 0 || stall.Length > 20*time.Millisecond != stalls ||
			stalls && (stall.Cause.String() != "freeing a collection" || stall.Length > s.Stats().CycleTime+2*time.Millisecond) {
			t.Errorf("lazy %s: %d keys left, and the longest stall is %+v", setting, s.DB0.Len(), stall)
		}
	}
}

func TestFieldsDrainAsMeasured(t *testing.T) {
	for _, c := range []struct {
		server, setting string
		keys, fields    int
		thousandsAfter  map[float64]float64
		emptyAfter      float64
	}{
		{"redis-7.4", "hz 10", 1, 300_000, map[float64]float64{0.5: 80, 1: 144}, 2.0},
		{"redis-8.8", "hz 10", 1, 300_000, map[float64]float64{0.5: 80, 1: 160}, 2.0},
		{"redis-7.4", "hz 10", 3000, 100, map[float64]float64{0.5: 80, 1: 160}, 1.9},
		{"redis-7.4", "hz 10", 1, 2_000_000, map[float64]float64{1: 144, 2: 288, 5: 736, 10: 1456}, 14},
		{"redis-8.8", "hz 10", 1, 2_000_000, map[float64]float64{1: 144, 2: 288, 5: 736, 10: 1472}, 13.5},
		{"redis-8.8", "hz 10", 20_000, 100, map[float64]float64{1: 144, 2: 304, 5: 784, 10: 1568}, 13},
		{"redis-8.8", "hz 10", 1, 5_000_000, map[float64]float64{1: 144, 10: 1456, 14: 2032, 18: 3132, 21: 4314}, 23},
		{"redis-8.8", "databases 1", 1, 300_000, map[float64]float64{10: 100}, 30},
		{"redis-8.8", "databases 4", 1, 300_000, map[float64]float64{5: 195}, 7.7},
		{"redis-8.8", "databases 64", 1, 300_000, nil, 0.5},
		{"redis-8.8", "hz 100", 1, 300_000, map[float64]float64{1: 146}, 2.05},
		{"redis-8.8", "active-expire-effort 10", 1, 300_000, map[float64]float64{1: 150}, 2},
		{"valkey-9.1", "hz 10", 1, 300_000, map[float64]float64{0.5: 68, 1: 108, 2: 165, 5: 268}, 6.5},
		{"valkey-9.1", "hz 10", 3000, 100, map[float64]float64{0.5: 300}, 0.2},
		{"valkey-9.1", "hz 10", 1, 2_000_000, map[float64]float64{10: 455, 30: 842, 60: 1161, 120: 1568}, 206},
		{"valkey-9.1", "hz 10", 20_000, 100, map[float64]float64{0.5: 1143, 1: 2000}, 1},
	} {
		if c.keys*c.fields > 300_000 && !simtest.Lengthy {
			continue
		}
		s := enginetest.New(c.server, c.setting)
		s.LoadHashes(c.keys, c.fields, engine.Never, s.Now()+1000)
		s.Wait(time.Second)
		// Redis goes by a quota: within 10%, or one tick's worth. Valkey goes by CPU time: within 2x.
		agrees := func(got, want, tick float64) bool {
			if s.Profile().Members.Sampled {
				return got >= want/2 && got <= 2*want
			}
			return math.Abs(got-want) <= max(0.1*want, tick)
		}
		steps := 0
		for ; s.DB0.Len() > 0 && steps < 50_000; s.Wait(10 * time.Millisecond) {
			got := float64(s.Stats().ExpiredMembers) / 1000
			if want, ok := c.thousandsAfter[float64(steps)/100]; ok && !agrees(got, want, 16) {
				t.Errorf("%v: %gk reclaimed after %d ms", c, got, 10*steps)
			}
			steps++
		}
		if !agrees(float64(steps)/100, c.emptyAfter, 0.125) {
			t.Errorf("%v: empty after %d ms", c, 10*steps)
		}
	}
}

func TestFewLapsedHashesAmongManyAreSlowOnlyOnValkey(t *testing.T) {
	for server, want := range map[string][2]int64{"redis-8.8": {100, 100}, "valkey-9.1": {20, 50}} {
		s := enginetest.New(server)
		s.LoadHashes(20_000, 1, engine.Never, s.Now()+3_600_000)
		s.LoadHashes(100, 1, engine.Never, s.Now()+1000)
		// The real Valkey took 35. The count is binomial, with a standard deviation of 5.
		if s.Wait(31 * time.Second); s.Stats().ExpiredMembers < want[0] || s.Stats().ExpiredMembers > want[1] {
			t.Errorf("%s reclaimed %d of 100 in 30 s", server, s.Stats().ExpiredMembers)
		}
	}
}

func TestSteadyTrafficDoesNotAllocate(t *testing.T) {
	for _, name := range profile.Names() {
		s := enginetest.New(name)
		s.Quiet = true
		shape, n := s.StringShape(s.Class, 10, profile.Text{Len: 100}), uint64(0)
		tenSeconds := func() {
			for range 20_000 {
				n++
				s.Wait(500 * time.Microsecond)
				s.DB0.Set(s.Numbered(s.Class, n), shape, s.Now()+5000)
				s.DB0.Lookup(s.Numbered(s.Class, n/2), engine.Read)
			}
		}
		for range 10 {
			tenSeconds()
		}
		if allocations := testing.AllocsPerRun(10, tenSeconds); allocations > 0 {
			t.Errorf("%s allocates %g times in 20,000 lifetimes", name, allocations)
		}
	}
}

// Each scaled turn stands for 20, so the two runs differ by chance: by about 1/sqrt(1,000 keys).
func TestAScaledTableIsSweptAtTheRealPace(t *testing.T) {
	p, _, _ := profile.Find("redis-7.4")
	for _, scale := range []int64{1, 20} {
		s := enginetest.Of(engine.Options{Profile: p, Scale: scale})
		s.Load(0, 950_000/int(scale), time.Hour)
		s.Load(0, 50_000/int(scale), time.Second)
		s.Wait(30 * time.Minute)
		if stats := s.Stats(); !simtest.Near(float64(stats.ExpiredKeys), 21_000, 0.1) || stats.LongestStall.Length > time.Millisecond {
			t.Errorf("at scale %d: %+v", scale, stats)
		}
	}
}
