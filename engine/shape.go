package engine

import (
	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

const end = slots.End

// A Class is a group of keys that is counted apart, such as one workload's.
type Class uint16

// ClassStats is what one class holds and how its reads have fared.
type ClassStats struct {
	Keys, Members, Bytes int64
	Hits, Misses         int64
}

type class struct {
	ClassStats
	weight int64
	object Shape // of its keys that have an Object
}

// AddClass adds a class. Each key of a sampled class stands for Options.Scale real ones; the
// keys of any other stand for themselves.
func (e *Engine) AddClass(sampled bool) Class {
	c, weight := Class(len(e.classes)), int64(1)
	if sampled {
		weight = e.scale
	}
	e.classes = append(e.classes, class{weight: weight, object: e.intern(shape{class: c, weight: weight, object: true})})
	return c
}

// ClassStats returns the counters of one class.
func (e *Engine) ClassStats(c Class) ClassStats { return e.classes[c].ClassStats }

// A Key identifies a key within a database.
type Key struct {
	pos   slots.Pos
	class Class
}

// MaxNumber is the largest key number.
const MaxNumber = 1<<47 - 1

// Numbered returns key n of a class. Such keys have no name, and never collide.
func (e *Engine) Numbered(c Class, n uint64) Key {
	return Key{slots.Mix((uint64(c)<<47 | n) ^ e.seed), c}
}

// Named returns the key of that name. Two names are one key if their 63-bit hashes agree.
func (e *Engine) Named(c Class, name string) Key { return e.Hashed(c, xxhash.Sum64String(name)) }

// Hashed returns the key whose name has that xxhash.
func (e *Engine) Hashed(c Class, hash uint64) Key { return Key{slots.Mix(hash ^ e.seed), c} }

// A Shape is a class and a size. Allocation sizes are coarse, so a run has few.
type Shape uint32

type shape struct {
	bytes  [2]int64 // without and with a TTL
	weight int64
	class  Class
	object bool // the size is in the key's Object instead
}

// StringShape returns the shape of a string key.
func (e *Engine) StringShape(c Class, nameLen int64, value profile.Text) Shape {
	s := shape{class: c, weight: e.classes[c].weight}
	for ttl := range s.bytes {
		s.bytes[ttl] = e.stringSize(nameLen, value, ttl == 1).Used
	}
	return e.intern(s)
}

func (e *Engine) stringSize(nameLen int64, value profile.Text, ttl bool) profile.Size {
	stamped := e.config.MaxMemoryBytes > 0 && e.config.Policy.Stamped()
	return e.inCluster(e.profile.Strings.String(nameLen, value, ttl, stamped))
}

func (e *Engine) inCluster(key profile.Size) profile.Size {
	if e.config.ClusterEnabled {
		key.Used += e.profile.Tables.ClusterKeyBytes
		key.Usage += e.profile.Tables.ClusterKeyBytes
	}
	return key
}

func (e *Engine) intern(s shape) Shape {
	id, ok := e.shapeOf[s]
	if !ok {
		id = Shape(len(e.shapes))
		e.shapes, e.shapeOf[s] = append(e.shapes, s), id
	}
	return id
}

// A slot's Meta is a deadline, a rider flag and a shape, in that order from the top, so that one
// comparison with the time tells whether it is dead.
//
// In a scaled run a rider is a key of a whole class that falls outside the 1/Scale sample.
// Sweeps reach it like any other, but it has no say in where they stop.
const (
	shapeBits    = 19
	riderFlag    = 1 << shapeBits
	deadlineBits = 44
	metaShift    = 64 - deadlineBits
	farthest     = Millis(1<<deadlineBits - 1) // the year 2527; an Object keeps any later deadline
)

func metaAt(deadline Millis) uint64 { return uint64(min(max(deadline, 0), farthest)) << metaShift }

// deadlineMeta is metaAt for a deadline being stored, where farthest stands for Never alone.
func deadlineMeta(deadline Millis) uint64 {
	if deadline != Never {
		deadline = min(deadline, farthest-1)
	}
	return metaAt(deadline)
}

func deadlineOf(s slots.Slot) Millis { return Millis(s.Meta >> metaShift) }

func shapeID(s slots.Slot) Shape { return Shape(s.Meta & (riderFlag - 1)) }

func isRider(s slots.Slot) bool { return s.Meta&riderFlag != 0 }

func (e *Engine) newSlot(k Key, s Shape, deadline Millis) slots.Slot {
	meta := deadlineMeta(deadline) | uint64(s)
	if e.scale > 1 && e.shapes[s].weight == 1 && uint64(k.pos)%uint64(e.scale) != 0 {
		meta |= riderFlag
	}
	return slots.Slot{Pos: k.pos, Meta: meta}
}

func (e *Engine) randomPos() slots.Pos { return slots.Pos(e.rng.Uint64() >> 1) }
