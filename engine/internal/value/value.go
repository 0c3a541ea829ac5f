// Package value holds what keys of each type contain: hashes and sets, sorted sets, lists and
// streams. A value keeps its own books, and knows nothing of the database that it is in.
//
// Changes come in batches, as commands make them. Settle ends a batch.
package value

import (
	"math/rand/v2"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/heap"
	"github.com/ttlsim/ttlsim/engine/internal/pool"
	"github.com/ttlsim/ttlsim/engine/internal/queue"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A Value is what a key of any type but string holds.
type Value interface {
	Kind() profile.Kind
	// Len returns the number of members, dead ones too.
	Len() int64
	// Size returns its memory, without its key's.
	Size() profile.Size
	// Body returns its allocations that are not its members', given the bytes that it uses.
	Body(used int64) profile.Footprint
	// EncodingName returns what OBJECT ENCODING says.
	EncodingName() string
	// Pieces returns how many things must be freed one by one with it. It is 0 for one allocation.
	Pieces() int64
	// Release is called as its key goes. It returns the bytes of its dead members.
	Release(books.Cause) (deadBytes int64)
}

// Env is what all of one server's values share.
type Env struct {
	Clock   clock.Clock
	Books   books.Books
	Heap    heap.Heap
	Profile profile.Profile
	Config  config.Config
	Sizer   profile.Sizer
	Rand    *rand.Rand
	Seed    uint64 // of the hash that gives names their positions

	Prefetch slots.Prefetch
	Touched  uint64 // keeps prefetching loads from being optimised away

	memberSizes   []profile.MemberSize // by MemberShape, from 1
	memberShapeOf map[profile.MemberSize]MemberShape
	namedSize     profile.MemberSize // scratch
	memberTexts   pool.Pool[memberText]
	due           [32]queue.Item // scratch
}

// Fetch does the loads that Prefetch has been told of.
func (env *Env) Fetch() { env.Touched += env.Prefetch.Load() }

// RandomPos returns any position.
func (env *Env) RandomPos() slots.Pos { return slots.Pos(env.Rand.Uint64() >> 1) }

// An Account is what a key and its value both know.
type Account struct {
	Class    books.Class
	Weight   int64
	Deadline clock.Millis // the key's
	Version  uint64       // differs after every change to the key

	// The value as the books have it.
	Bytes, Members int64
	settled        uint64 // its Version

	// The value as the heap has it. Its members' ids are made from its own.
	ID     slots.Pos
	body   *heap.Group
	member [2]*heap.Group // those last used, without and with a TTL
}

// EndBatch is Settle after a command has changed the value.
func (a *Account) EndBatch(env *Env, bytes, members int64, body profile.Footprint) {
	if a.settled == a.Version && bytes == a.Bytes { // it was only read
		return
	}
	a.settled = a.Version
	env.Books.Wrote(a.Weight*max(members-a.Members, 1), a.Weight*(books.CommandBytes+max(bytes-a.Bytes, 0)))
	a.Settle(&env.Books, bytes, members)
	if before := a.body; before == nil {
		env.Heap.Add(a.groupOf(env, &a.body, body, false), a.ID)
	} else if before.Footprint() != body || env.Books.Forked {
		// A compact value is shifted about by any change. A table is written to here and there.
		env.Heap.Change(before, a.groupOf(env, &a.body, body, false), a.ID, env.Books.Forked && body[profile.TextRole].Bytes() <= 2*profile.PageBytes)
	}
}

// Close frees the value's body, as its key goes.
func (a *Account) Close(env *Env) {
	if a.body != nil {
		env.Heap.Remove(a.body, a.ID)
	}
}

// groupOf returns a footprint's group, which is most often the one last used.
func (a *Account) groupOf(env *Env, last **heap.Group, f profile.Footprint, inRuns bool) *heap.Group {
	if *last == nil || (*last).Footprint() != f {
		*last = env.Heap.Group(a.Class, a.Weight, f, inRuns)
	}
	return *last
}

// Settle brings the books up to date with a value.
func (a *Account) Settle(b *books.Books, bytes, members int64) {
	b.AddData(a.Class, (bytes-a.Bytes)*a.Weight)
	b.Classes[a.Class].Members += (members - a.Members) * a.Weight
	a.Bytes, a.Members = bytes, members
}

// owned is the part that every value has.
type owned struct {
	env     *Env
	account *Account
}

func (o *owned) changed() { o.account.Version = o.env.Books.NextVersion() }

// timeless is the part of a value whose members have no deadlines.
type timeless struct{}

// Release has nothing to report.
func (timeless) Release(books.Cause) int64 { return 0 }
