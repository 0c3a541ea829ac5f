package profile

import (
	"math"
	"time"
)

// Costs is the CPU time that the virtual server is charged, so that a time budget bites the same
// on every host. docs/servers.md says how the defaults were measured.
type Costs struct {
	Expire       Scaling       // to examine and delete one dead key
	Examine      Scaling       // to examine a key and leave it
	ExpireField  Scaling       // Redis: to delete a dead member of a hashtable of that size
	RehashKey    Scaling       // to move one key out of a table of that size
	ExpireMember time.Duration // to delete a dead member of a listpack or a vector; twice this from a Valkey window
	RescanBucket time.Duration // Valkey: to step over an emptied bucket of a hash's deadlines
	FreeMember   time.Duration // to free one member of a deleted collection
	EmptyBucket  time.Duration // to step over an empty bucket
	Cycle        time.Duration // to start a cycle that has work, with cold caches
	Wakeup       time.Duration // by which a timer fires late

	ForkPage         time.Duration // to fork, for each resident page
	SaveKey, SaveKiB time.Duration // for a child to write a key or a member, and a KiB of them
	DefragLook       Scaling       // to ask whether an allocation should move
	DefragMove       time.Duration // to move it
}

// Scaling is a cost at 100,000, 1 million and 5 million keys. It rises as tables outgrow the CPU's caches.
type Scaling [3]time.Duration

// At returns the cost with that many keys stored: interpolated on a log scale, level beyond the ends.
func (s Scaling) At(keys int64) time.Duration {
	between := func(a, b time.Duration, from, to float64) time.Duration {
		return a + time.Duration(float64(b-a)*math.Log(float64(keys)/from)/math.Log(to/from))
	}
	switch {
	case keys <= 1e5:
		return s[0]
	case keys <= 1e6:
		return between(s[0], s[1], 1e5, 1e6)
	case keys <= 5e6:
		return between(s[1], s[2], 1e6, 5e6)
	}
	return s[2]
}

// Named returns each cost by its name in a scenario: one figure, or one for each size.
func (c *Costs) Named() map[string][]*time.Duration {
	bySize := func(s *Scaling) []*time.Duration { return []*time.Duration{&s[0], &s[1], &s[2]} }
	return map[string][]*time.Duration{
		"expire": bySize(&c.Expire), "examine": bySize(&c.Examine), "expire-field": bySize(&c.ExpireField), "rehash-key": bySize(&c.RehashKey),
		"expire-member": {&c.ExpireMember}, "rescan-bucket": {&c.RescanBucket}, "free-member": {&c.FreeMember},
		"empty-bucket": {&c.EmptyBucket}, "cycle": {&c.Cycle}, "wakeup": {&c.Wakeup},
		"fork-page": {&c.ForkPage}, "save-key": {&c.SaveKey}, "save-kib": {&c.SaveKiB}, "defrag-look": bySize(&c.DefragLook), "defrag-move": {&c.DefragMove},
	}
}
