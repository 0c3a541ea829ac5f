package engine

import (
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A DB is one numbered database.
type DB struct {
	e      *Engine
	number int

	// Keys without a TTL are stored apart, so that they cost the active cycle nothing.
	volatile, plain slots.Table
	all, expires    index

	// The collections with member TTLs: Redis orders them, and Valkey samples them.
	ordered      orderedCollections
	sampled      index
	sampledSlots slots.Table

	started, hasObjects bool
	stamps              bool // keys have a slots.Side
}

func (db *DB) init(e *Engine, number, parts int) {
	db.e, db.number = e, number
	db.all.init(e, parts, &db.volatile, &db.plain)
	db.expires.init(e, parts, &db.volatile, nil)
	db.all.slotBytes, db.expires.slotBytes = e.profile.Tables.SlotBytes[0], e.profile.Tables.SlotBytes[1]
	switch members := e.profile.Members; {
	case members.Sampled:
		db.sampled.init(e, parts, &db.sampledSlots, nil)
	case members.IndexPerSlot:
		db.ordered.parts = make([]orderedPart, parts)
	default:
		db.ordered.parts = make([]orderedPart, 1)
	}
}

func (db *DB) indexes() [3]*index { return [...]*index{&db.all, &db.expires, &db.sampled} }

func (db *DB) prepareSides() {
	if db.hasObjects || db.e.stamps || db.e.config.Policy.Stamped() {
		db.stamps = true
		db.volatile.UseSides()
		db.plain.UseSides()
	}
}

// Len returns DBSIZE, which counts dead keys too.
func (db *DB) Len() int64 { return db.all.keys }

// LenWithTTL returns how many keys have a TTL.
func (db *DB) LenWithTTL() int64 { return db.expires.keys }

// LenWithMemberTTL returns how many collections the server has on its list for member expiry.
func (db *DB) LenWithMemberTTL() int64 { return db.ordered.count + db.sampled.keys }

// AvgTTL returns INFO's estimate of the time that keys have left, in milliseconds.
func (db *DB) AvgTTL() int64 { return db.expires.avgTTL }

// Prefetch starts loading the memory that operations on some keys will need, so that the cache
// misses overlap. Key i is in dbs[i], or is passed over if that is nil.
func (e *Engine) Prefetch(dbs []*DB, keys []Key) {
	for i, db := range dbs[:len(keys)] {
		if db != nil && db.volatile.Len() > 0 {
			e.prefetch.Add(db.volatile.Home(keys[i].pos))
		}
		if db != nil && db.plain.Len() > 0 {
			e.prefetch.Add(db.plain.Home(keys[i].pos))
		}
	}
	e.Fetch()
}

// Fetch does the loads that Collection.Prefetch has noted.
func (e *Engine) Fetch() { e.touched += e.prefetch.Load() }

// An Entry is a stored key. It is valid until the next operation that adds or removes one.
type Entry struct {
	db  *DB
	ref slots.Ref
}

func (en Entry) slot() slots.Slot { return *en.ref.Slot() }

func (en Entry) shape() *shape { return &en.db.e.shapes[shapeID(en.slot())] }

// HasTTL reports whether the key has a deadline.
func (en Entry) HasTTL() bool { return deadlineOf(en.slot()) != farthest }

// Dead reports whether the key is past its deadline.
func (en Entry) Dead() bool { return deadlineOf(en.slot()) < en.db.e.now }

// Deadline returns the key's deadline, or Never.
func (en Entry) Deadline() Millis {
	if o := en.Object(); o != nil {
		return o.deadline
	}
	if !en.HasTTL() {
		return Never
	}
	return deadlineOf(en.slot())
}

// bytes returns the key's share of used_memory.
func (en Entry) bytes() int64 {
	s := en.shape()
	switch {
	case s.object:
		return en.Object().bytes
	case en.HasTTL():
		return s.bytes[1]
	}
	return s.bytes[0]
}

// Peek finds a key, dead or not, and changes nothing.
func (db *DB) Peek(k Key) (Entry, bool) { return db.find(k.pos) }

func (db *DB) find(pos slots.Pos) (Entry, bool) {
	ref, ok := db.volatile.Find(pos)
	if !ok {
		ref, ok = db.plain.Find(pos)
	}
	return Entry{db, ref}, ok
}

// Access is the reason for a lookup.
type Access uint8

const (
	Read    Access = iota // counts a hit or miss, and counts as use for eviction
	Inspect               // as Read, but is not use: TTL, EXISTS, TYPE
	Write                 // is use, but neither hit nor miss
)

// Lookup finds a live key. A dead one is deleted on the way.
func (db *DB) Lookup(k Key, access Access) (Entry, bool) {
	e := db.e
	class := &e.classes[k.class]
	db.all.use(k.pos, class.weight)
	en, ok := db.find(k.pos)
	if ok && e.profile.Tables.ReadsRehashTTL {
		db.expires.use(k.pos, class.weight)
	}
	if ok && en.Dead() {
		cause := ByRead
		if access == Write {
			cause = ByWrite
		}
		db.remove(en, cause)
		ok = false
	}
	if ok && access != Inspect && db.stamps {
		e.touch(en.ref.Side())
	}
	switch {
	case access == Write:
	case ok:
		class.Hits += class.weight
	default:
		class.Misses += class.weight
	}
	return en, ok
}

// A real SET looks the key up, adds it, and finds it again to attach the deadline.
const operationsPerSet = 3

// Set stores a key, replacing any that is there.
func (db *DB) Set(k Key, s Shape, deadline Millis) { db.put(k, s, deadline, nil) }

// put stores a key. If it has an Object, that is o.
func (db *DB) put(k Key, s Shape, deadline Millis, o *Object) Entry {
	e := db.e
	if !db.started {
		db.started, e.inUse = true, append(e.inUse, db)
		db.prepareSides()
	}
	shape, ttl := &e.shapes[s], deadline != Never
	home, other, bytes := &db.plain, &db.volatile, shape.bytes[0]
	if ttl {
		home, other, bytes = other, home, shape.bytes[1]
	}
	if o != nil {
		bytes = o.bytes
	}
	db.all.use(k.pos, operationsPerSet*shape.weight)
	db.expires.use(k.pos, shape.weight)

	var old replaced
	if ref, ok := other.Find(k.pos); ok {
		old = db.replace(Entry{db, ref})
		other.Delete(ref)
	}
	item := e.newSlot(k, s, deadline)
	ref, added := home.Add(item)
	if !added {
		old = db.replace(Entry{db, ref})
		*ref.Slot() = item
	}

	e.addBytes(shape.class, bytes*shape.weight-old.bytes)
	if !old.live {
		db.countCreated(k.pos, shape.class, shape.weight)
	}
	switch {
	case ttl && !old.ttl:
		db.expires.add(k.pos, shape.weight)
	case old.ttl && !ttl:
		db.expires.add(k.pos, -shape.weight)
	}
	if db.stamps {
		e.stampWritten(ref.Side(), old)
	}
	if o != nil {
		ref.Side().Object = o.id
	}
	return Entry{db, ref}
}

func (db *DB) countCreated(pos slots.Pos, c Class, count int64) {
	db.e.stats.CreatedKeys += count
	db.e.classes[c].Keys += count
	db.all.add(pos, count)
}

// AddAll is Set for a run of new keys with TTLs, with the books kept once for all of them. It
// returns how many it took: it stops at a key that is not new, or where a table is to change size.
func (db *DB) AddAll(keys []Key, s Shape, deadlines []Millis) int {
	e, shape := db.e, &db.e.shapes[s]
	if db.stamps || len(db.all.parts) > 1 || len(db.all.rehashing)+len(db.expires.rehashing) > 0 {
		return 0
	}
	room := max(0, min(db.all.parts[0].slack, db.expires.parts[0].slack)/shape.weight)
	n := 0
	for _, k := range keys[:min(int64(len(keys)), room)] {
		if deadlines[n] == Never {
			break
		}
		if db.plain.Len() > 0 {
			if _, there := db.plain.Find(k.pos); there {
				break
			}
		}
		if _, added := db.volatile.Add(e.newSlot(k, s, deadlines[n])); !added {
			break
		}
		n++
	}
	if count := int64(n) * shape.weight; n > 0 {
		e.addBytes(shape.class, count*shape.bytes[1])
		db.countCreated(0, shape.class, count)
		db.expires.add(0, count)
	}
	return n
}

// replaced is what a write inherits from the live key that it overwrites.
type replaced struct {
	live, ttl bool
	stamp     uint32
	bytes     int64
}

// replace closes the books on a key whose slot is about to be reused.
func (db *DB) replace(en Entry) replaced {
	if en.Dead() {
		db.release(en, ByWrite)
		return replaced{}
	}
	old := replaced{live: true, ttl: en.HasTTL(), bytes: en.bytes() * en.shape().weight}
	if db.stamps {
		old.stamp = en.ref.Side().Stamp
	}
	if o := en.Object(); o != nil {
		db.dropObject(o, Overwritten)
	}
	return old
}

func (e *Engine) addBytes(c Class, bytes int64) {
	e.charge(bytes)
	e.classes[c].Bytes += bytes
}

// SetDeadline gives a key another deadline, or Never, and returns where it now is.
func (en Entry) SetDeadline(deadline Millis) Entry {
	db, item, shape := en.db, en.slot(), en.shape()
	had, has, before := en.HasTTL(), deadline != Never, en.bytes()
	db.expires.use(item.Pos, shape.weight)
	if o := en.Object(); o != nil {
		o.deadline = deadline
		db.e.noteChange(o)
		o.measure(db.e)
	}
	item.Meta = deadlineMeta(deadline) | item.Meta&(1<<metaShift-1)
	if had == has {
		*en.ref.Slot() = item
		return en
	}
	from, to, count := &db.plain, &db.volatile, shape.weight
	if had {
		from, to, count = to, from, -count
	}
	ref, _ := to.Add(item)
	if db.stamps {
		*ref.Side() = *en.ref.Side()
	}
	from.Delete(en.ref)
	en.ref = ref
	db.e.addBytes(shape.class, (en.bytes()-before)*shape.weight)
	db.expires.add(item.Pos, count)
	return en
}

// Delete removes a key, and reports whether it was live.
func (db *DB) Delete(k Key, cause Cause) bool {
	en, ok := db.Lookup(k, Write)
	if ok {
		db.remove(en, cause)
	}
	return ok
}

// Discard removes a key, dead or not, without counting it as expired.
func (db *DB) Discard(k Key, cause Cause) {
	if en, ok := db.Peek(k); ok {
		db.remove(en, cause)
	}
}
