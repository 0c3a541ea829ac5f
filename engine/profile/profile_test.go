package profile

import (
	"strings"
	"testing"
	"time"
)

func TestSizeClasses(t *testing.T) {
	for request, want := range map[int64][2]int64{1: {8, 8}, 17: {24, 32}, 64: {64, 64}, 65: {80, 80}, 257: {320, 320}, 1<<20 + 10: {1_310_720, 1_310_720}} {
		if got := [2]int64{Bundled.Alloc(request), System.Alloc(request)}; got != want {
			t.Errorf("%d bytes take %v, want %v", request, got, want)
		}
	}
}

func TestNamesFindTheirProfile(t *testing.T) {
	for name, want := range map[string]string{"7.2.11": "redis-7.2", "Redis 7.4": "redis-7.4", "valkey": "valkey-9.1", "redis": Default, "redis:6.2.x": "redis-6.2"} {
		if p, note, err := Find(name); p.Name != want || note != "" || err != nil {
			t.Errorf("%q gives %s, %q, %v", name, p.Name, note, err)
		}
	}
	if _, note, _ := Find("4.0"); note == "" {
		t.Error("a release without a profile gets no note")
	}
	if _, _, err := Find("memcached"); err == nil {
		t.Error("memcached was found")
	}
}

func TestASetIsConvertedByItsMembersAndItsRelease(t *testing.T) {
	for _, c := range []struct {
		release string
		members int
		name    Text
		want    Encoding
	}{
		{"7.0", 512, TextOf("7"), Intset}, {"7.4", 513, TextOf("7"), Hashtable}, {"7.0", 1, TextOf("a"), Hashtable},
		{"7.2", 128, TextOf("a"), Listpack}, {"7.2", 129, TextOf("a"), Hashtable}, {"7.2", 1, Text{Len: 65}, Hashtable},
	} {
		p, _, _ := Find(c.release)
		s, set := NewSizer(&p, DefaultLimits, Setup{}), Empty(Set)
		for range c.members {
			size := p.Collections.Member(Set, c.name, Text{})
			set.Count(&size, false, 1)
			s.Fit(&set, &size)
		}
		if set.Encoding != c.want {
			t.Errorf("%+v: got encoding %d", c, set.Encoding)
		}
	}
}

func TestCostsAreInterpolatedOnALogScale(t *testing.T) {
	s := Scaling{100, 300, 400}
	if got := [...]time.Duration{s.At(10), s.At(316_228), s.At(1e6), s.At(1e9)}; got != [...]time.Duration{100, 200, 300, 400} {
		t.Error(got)
	}
}

func TestEveryReleaseHasItsProfile(t *testing.T) {
	for asked, want := range map[string]string{
		"4.0.14": "redis-5.0 nearest", "6.0.20": "redis-6.0", "8.0.3": "redis-8.0", "8.2.2": "redis-8.2", "8.4": "redis-8.2", "8.6.2": "redis-8.8", "8.10.1": "redis-8.10",
		"9.0": "redis-8.12 nearest", "valkey-7.2.9": "redis-7.2", "valkey-8.0": "valkey-8.0", "valkey-9.0.3": "valkey-9.0", "valkey-9.2": "valkey-9.2", "valkey": "valkey-9.1",
	} {
		p, note, err := Find(asked)
		if name, nearest := strings.CutSuffix(want, " nearest"); err != nil || p.Name != name || (note != "") != nearest {
			t.Errorf("%s gets %s: %s %v", asked, p.Name, note, err)
		}
	}
}

// 3,000 keys fill about 2,300 of a shard's 5,461 slots, and only those have a table.
func TestASmallShardHasFewerTablesThanKeys(t *testing.T) {
	p, _, _ := Find("7.4")
	s := NewSizer(&p, DefaultLimits, Setup{Cluster: true, Shards: 3})
	_, one := p.Tables.Grown(1)
	if tables := s.TableBytes(3000, 0) / one; tables < 2280 || tables > 2330 {
		t.Error(tables)
	}
}
