// Package books keeps a server's accounts: its memory, its counters, and word of what leaves it.
package books

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/clock"
)

// Books is one server's accounts.
type Books struct {
	Stats   Stats
	Classes []ClassBook
	// MaxMemory is the limit on used_memory; 0 means none.
	MaxMemory int64

	// Forked says that a child is running.
	Forked bool
	// Changes counts what clients have written, and written about how many bytes that took to send.
	Changes, written int64
	// Lookups counts the keys that requests have asked for.
	Lookups int64

	OnRemove func(*Removal) // may be nil
	OnPeak   func()         // likewise

	memory  Memory
	checked Memory // at the last check against maxmemory
	// Weight is how many real writes the latest growth in data stands for.
	Weight  int64
	peak    int64
	version uint64
	removal Removal
}

// A Class is a group of keys that is counted apart, such as one workload's.
type Class uint16

// ClassStats is what one class holds and how its reads have fared.
type ClassStats struct {
	Keys, Members, Bytes int64
	Hits, Misses         int64
}

// A ClassBook is one class's account.
type ClassBook struct {
	ClassStats
	Weight int64 // how many real keys each of its keys stands for
}

// Stats is what the server has counted. In a scaled run, counts are of the real keys stood for.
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
	LongestStall  clock.Stall
	// A scaled table's cursor rests between its steps. These are the turns of rest, and the sum of each rest's square.
	Rests, SquaredRests float64

	DefragHits int64
	DefragTime time.Duration

	Forks                         int64
	LastForkPause, LastForkLength time.Duration
	LastSaveCopied, MostCopied    int64 // bytes that a child had to itself
}

// Memory is used_memory and its parts. What is left, Used - Base - Tables, is keys and values.
type Memory struct {
	Used   int64
	Base   int64 // the empty server and its clients
	Tables int64 // the keyspace's hash tables
}

// Overhead returns the memory that belongs to no key.
func (m Memory) Overhead() int64 { return m.Base + m.Tables }

// Memory returns the memory in use now.
func (b *Books) Memory() Memory { return b.memory }

// AddBase accounts for memory that belongs to no key and no table.
func (b *Books) AddBase(bytes int64) {
	b.charge(bytes)
	b.memory.Base += bytes
}

// AddTables accounts for a change in the keyspace's tables.
func (b *Books) AddTables(bytes int64) {
	b.charge(bytes)
	b.memory.Tables += bytes
}

// AddData accounts for a change in a class's keys and values.
func (b *Books) AddData(c Class, bytes int64) {
	b.charge(bytes)
	if b.Classes[c].Bytes += bytes; bytes > 0 {
		b.Weight = b.Classes[c].Weight
	}
}

// charge comes before any other bookkeeping for a change, so that OnPeak sees the peak whole.
func (b *Books) charge(bytes int64) {
	if bytes < 0 {
		b.NotePeak()
	}
	b.memory.Used += bytes
}

// NotePeak is called before anything leaves. If used_memory is the highest yet, OnPeak hears of it.
func (b *Books) NotePeak() {
	if b.memory.Used > b.peak {
		b.newPeak()
	}
}

func (b *Books) newPeak() {
	b.peak = b.memory.Used
	if b.OnPeak != nil {
		b.OnPeak()
	}
}

// Peak returns the highest used_memory since ForgetPeak.
func (b *Books) Peak() int64 {
	b.NotePeak()
	return b.peak
}

// ForgetPeak starts the peak afresh.
func (b *Books) ForgetPeak() { b.peak = 0 }

// HasRoomFor reports whether that many more bytes stay within maxmemory.
func (b *Books) HasRoomFor(bytes int64) bool {
	return b.MaxMemory == 0 || b.memory.Used+bytes <= b.MaxMemory
}

// HoldsResizes reports whether tables should keep their size, to spare the pages that a child shares.
func (b *Books) HoldsResizes() bool { return b.Forked }

// CommandBytes is about the length of a command that carries no value.
const CommandBytes = 48

// Wrote counts changes that clients made, and their bytes in all.
func (b *Books) Wrote(changes, bytes int64) {
	b.Changes, b.written = b.Changes+changes, b.written+bytes
}

// Logged returns about how many bytes an append-only file would have been sent.
func (b *Books) Logged() int64 { return b.written }

// Traffic returns about how many bytes have been allocated and freed for requests: their arguments, and what they wrote.
func (b *Books) Traffic() int64 {
	return 4*CommandBytes*(b.Changes+b.Lookups) + b.written
}

// Checked notes that memory has been held against maxmemory, as it is before each command.
func (b *Books) Checked() { b.checked = b.memory }

// SinceChecked returns how far the tables have grown, and how much of the data's growth is that of
// other real writes, each of which would have had a check of its own.
func (b *Books) SinceChecked() (tables, otherWrites int64) {
	data := b.memory.Used - b.memory.Overhead() - b.checked.Used + b.checked.Overhead()
	return b.memory.Tables - b.checked.Tables, max(data-data/max(b.Weight, 1), 0)
}

// NextVersion returns a number that it has not returned before.
func (b *Books) NextVersion() uint64 {
	b.version++
	return b.version
}
