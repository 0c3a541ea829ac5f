// Package engine is a Redis or Valkey keyspace under a caller's clock.
//
// It is passive: it has no goroutines, I/O or wall clock. The caller supplies randomness, moves
// time with AdvanceTo, which runs the ticks that fall due, and calls operations in between.
// An Engine is not safe for concurrent use.
package engine

import (
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// HashSlots is the number of slots that a cluster divides among its shards.
const HashSlots = 16384

// Options is what a server starts with.
type Options struct {
	Profile profile.Profile
	Config  config.Config
	Rand    *rand.Rand
	Start   time.Duration // the clock's first reading, since the Unix epoch

	Shards int   // in cluster mode, this server holds one of that many shares of the slots
	Scale  int64 // how many real keys one key of a sampled class stands for; see AddClass

	// Stamps keeps each key's time of last use from the start, for a policy that is set later.
	Stamps bool

	// Observers watch a run and must not call operations that change it. Each may be nil.
	OnRemove func(*Removal) // the Removal is valid during the call
	OnPeak   func()         // used_memory is the highest yet, and about to fall
	OnFull   func()         // used_memory is over maxmemory
	OnRound  func(Round)
}

// An Engine is one server.
//
// Each key is a 16-byte slot: its position, its deadline and a Shape, which gives its class and
// size. Only keys with a name or with members have more (an Object). The hash tables that the
// real server would have are not built; they are a few counters each (dict).
type Engine struct {
	profile profile.Profile
	config  config.Config
	rng     *rand.Rand
	seed    uint64
	scale   int64
	stamps  bool

	dbs   []DB
	inUse []*DB // those that have ever held a key

	classes []class
	shapes  []shape
	shapeOf map[shape]Shape
	objects pool[Object]

	memberSizes   []profile.MemberSize
	memberShapeOf map[profile.MemberSize]MemberShape
	memberTexts   pool[memberText]
	memberRules   [profile.SortedSet + 1]profile.Tables
	collections   pool[Collection]
	dueMembers    [gatherChunk]queued // scratch

	schedule
	expiry   expiry
	eviction eviction
	memory   memory
	stats    Stats

	found, dead []slots.Slot // scratch for whatever is walking a table
	changes     uint64       // to Objects
	prefetch    slots.Prefetch
	touched     uint64  // keeps prefetching loads from being optimised away
	removal     Removal // scratch for onRemove
	onRemove    func(*Removal)
	onPeak      func()
	onFull      func()
	onRound     func(Round)
}

// New returns an empty server with one client.
func New(o Options) *Engine {
	e := &Engine{
		profile: o.Profile, config: o.Config, rng: o.Rand, seed: o.Rand.Uint64(), scale: max(o.Scale, 1), stamps: o.Stamps,
		shapeOf: map[shape]Shape{}, memberShapeOf: map[profile.MemberSize]MemberShape{},
		memberSizes: []profile.MemberSize{namedMember: {}}, onRemove: o.OnRemove, onPeak: o.OnPeak, onFull: o.OnFull, onRound: o.OnRound,
	}
	for kind, table := range e.profile.Collections.Hashtables {
		e.memberRules[kind] = profile.Tables{Bucket: table.Bucket, ShrinkFill: e.profile.Tables.ShrinkFill, ShrinkOnDelete: true}
	}
	parts := 1
	if e.config.ClusterEnabled {
		e.config.Databases = 1
		e.AddBaseMemory(e.profile.ClusterBytes)
		if e.profile.Tables.PerSlot {
			parts = HashSlots / max(o.Shards, 1)
		}
	}
	e.dbs = make([]DB, e.config.Databases)
	for i := range e.dbs {
		e.dbs[i].init(e, i, parts)
	}
	e.AddBaseMemory(e.profile.StartupBytes)
	e.SetClients(1)
	e.startClock(o.Start)
	return e
}

// Profile returns the release that e imitates. It must not be changed.
func (e *Engine) Profile() *profile.Profile { return &e.profile }

// Config returns the current settings.
func (e *Engine) Config() config.Config { return e.config }

// Configure changes the settings, apart from those that a running server cannot change.
func (e *Engine) Configure(c config.Config) {
	c.Databases, c.ClusterEnabled = e.config.Databases, e.config.ClusterEnabled
	if c.Policy != e.config.Policy {
		e.eviction.pool = e.eviction.pool[:0]
	}
	e.config = c
	for _, db := range e.inUse {
		db.prepareSides()
	}
}

// DB returns database i, which must be below Config().Databases.
func (e *Engine) DB(i int) *DB { return &e.dbs[i] }

// Stats is what the server has counted. With a Scale, counts are of the real keys stood for.
type Stats struct {
	CreatedKeys       int64
	DeletedKeys       int64 // live keys removed on request
	ExpiredKeys       int64
	ExpiredKeysActive int64
	EvictedKeys       int64
	DroppedKeys       int64 // dead keys left behind by a restart
	Hits, Misses      int64

	ExpiredMembers       int64
	ExpiredMembersActive int64

	StaleEstimate float64 // expired_stale_perc, from 0 to 1
	TimeCapCount  int64
	CycleTime     time.Duration
	ScanTime      time.Duration
	LongestCycle  time.Duration
	LongestStall  Stall
}

// Stats returns the counters.
func (e *Engine) Stats() Stats {
	s := e.stats
	for i := range e.classes {
		s.Hits += e.classes[i].Hits
		s.Misses += e.classes[i].Misses
	}
	return s
}

// ResetStats starts the counters and the peak afresh. The keys now stored count as created.
func (e *Engine) ResetStats() {
	e.stats, e.memory.peak = Stats{StaleEstimate: e.stats.StaleEstimate}, 0
	e.stats.CreatedKeys, _ = e.Keys()
	for i := range e.classes {
		e.classes[i].Hits, e.classes[i].Misses = 0, 0
	}
}

// CountExpired counts keys and members that a command disposed of by giving them a past deadline.
func (e *Engine) CountExpired(keys, members int64) {
	e.stats.ExpiredKeys += keys
	e.stats.ExpiredMembers += members
}

// Keys returns the sum of DBSIZE over all databases, and how many of those keys have a TTL.
func (e *Engine) Keys() (all, withTTL int64) {
	for _, db := range e.inUse {
		all += db.Len()
		withTTL += db.LenWithTTL()
	}
	return all, withTTL
}
