package keyspace

import (
	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/heap"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

const end = slots.End

// AddClass adds a class. Each key of a sampled class stands for Scale real ones; the keys of any
// other stand for themselves.
func (ks *Keyspace) AddClass(sampled bool) books.Class {
	c, weight := books.Class(len(ks.Books.Classes)), int64(1)
	if sampled {
		weight = ks.Scale
	}
	ks.Books.Classes = append(ks.Books.Classes, books.ClassBook{Weight: weight})
	ks.objectShapes = append(ks.objectShapes, ks.intern(shape{class: c, weight: weight, object: true}))
	return c
}

// A Key identifies a key within a database.
type Key struct {
	pos   slots.Pos
	class books.Class
}

// MaxNumber is the largest key number.
const MaxNumber = 1<<47 - 1

// Numbered returns key n of a class. Such keys have no name, and never collide.
func (ks *Keyspace) Numbered(c books.Class, n uint64) Key {
	return Key{slots.Mix((uint64(c)<<47 | n) ^ ks.Seed), c}
}

// Named returns the key of that name. Two names are one key if their 63-bit hashes agree.
func (ks *Keyspace) Named(c books.Class, name string) Key {
	return ks.Hashed(c, xxhash.Sum64String(name))
}

// Hashed returns the key whose name has that xxhash.
func (ks *Keyspace) Hashed(c books.Class, hash uint64) Key { return Key{slots.Mix(hash ^ ks.Seed), c} }

// A Shape is a class and a size. Allocation sizes are coarse, so a run has few.
type Shape uint32

type shape struct {
	bytes  [2]int64       // without and with a TTL
	groups [2]*heap.Group // likewise
	weight int64
	class  books.Class
	lumped bool // one of the keys that it stands for is far larger than the rest
	object bool // the size is in the key's Object instead
}

func (s *shape) group(ttl bool) *heap.Group {
	if ttl {
		return s.groups[1]
	}
	return s.groups[0]
}

// StringShape returns the shape of a string key.
func (ks *Keyspace) StringShape(c books.Class, nameLen int64, value profile.Text) Shape {
	s := shape{class: c, weight: ks.Books.Classes[c].Weight}
	for ttl := range s.bytes {
		size := ks.Sizer.StringKey(nameLen, value, ttl == 1)
		s.bytes[ttl], s.groups[ttl] = size.Used, ks.Heap.Group(c, s.weight, size.Footprint, false)
	}
	return ks.intern(s)
}

// Lumped returns the shape of a sampled key that stands for one rare key among usual ones.
func (ks *Keyspace) Lumped(usual, rare Shape) Shape {
	s := ks.shapes[usual]
	for ttl := range s.bytes {
		s.bytes[ttl] += (ks.shapes[rare].bytes[ttl] - s.bytes[ttl]) / s.weight
	}
	s.lumped = true
	return ks.intern(s)
}

func (ks *Keyspace) intern(s shape) Shape {
	id, ok := ks.shapeIDs[s]
	if !ok {
		id = Shape(len(ks.shapes))
		ks.shapes, ks.shapeIDs[s] = append(ks.shapes, s), id
	}
	return id
}

// A key's tag is its shape and a rider flag.
//
// In a scaled run a rider is a key of a whole class that falls outside the 1/Scale sample.
// Sweeps reach it like any other, but it has no say in where they stop.
const riderFlag = 1 << (slots.TagBits - 1)

func (ks *Keyspace) shapeOf(s slots.Slot) *shape { return &ks.shapes[s.Tag()&(riderFlag-1)] }

func isRider(s slots.Slot) bool { return s.Tag()&riderFlag != 0 }

func (ks *Keyspace) newSlot(k Key, s Shape, deadline clock.Millis) slots.Slot {
	tag := uint32(s)
	if ks.Scale > 1 && ks.shapes[s].weight == 1 && uint64(k.pos)%uint64(ks.Scale) != 0 {
		tag, ks.hasRiders = tag|riderFlag, true
	}
	return slots.Timed(k.pos, deadline, tag)
}

// KeyOf returns the key that a walk has found.
func (ks *Keyspace) KeyOf(s slots.Slot) Key { return Key{s.Pos, ks.shapeOf(s).class} }
