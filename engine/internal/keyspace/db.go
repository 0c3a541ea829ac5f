package keyspace

import (
	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A DB is one numbered database.
type DB struct {
	ks     *Keyspace
	number int
	salt   slots.Pos // tells its keys from other databases' in the heap

	// Keys without a TTL are stored apart, so that they cost the active cycle nothing.
	volatile, plain slots.Table
	all, expires    Index
	shared          sharedSweep

	// The collections with member TTLs: Redis orders them, and Valkey samples them.
	ordered      Order
	sampled      Index
	sampledSlots slots.Table

	started, hasObjects bool
	stamps              bool // keys have a slots.Side
}

func (db *DB) init(ks *Keyspace, number, parts int) {
	db.ks, db.number, db.salt = ks, number, slots.Mix(uint64(number))
	db.all.init(ks, parts, &db.volatile, &db.plain)
	db.expires.init(ks, parts, &db.volatile, nil)
	db.all.slotBytes, db.expires.slotBytes = ks.Profile.Tables.SlotBytes[0], ks.Profile.Tables.SlotBytes[1]
	switch members := ks.Profile.Members; {
	case members.Sampled:
		db.sampled.init(ks, parts, &db.sampledSlots, nil)
	case members.IndexPerSlot:
		db.ordered = Order{ks: ks, parts: make([]orderPart, parts)}
	default:
		db.ordered = Order{ks: ks, parts: make([]orderPart, 1)}
	}
}

func (db *DB) indexes() [3]*Index { return [...]*Index{&db.all, &db.expires, &db.sampled} }

func (db *DB) prepareSides() {
	if db.hasObjects || db.ks.keepsStamps || db.ks.Config.Policy.Stamped() {
		db.stamps = true
		db.volatile.UseSides()
		db.plain.UseSides()
	}
}

// Reserve prepares an empty database for about that many keys. It changes only how fast they go in.
func (db *DB) Reserve(withTTL, others int) {
	db.volatile.Reserve(withTTL)
	db.plain.Reserve(others)
}

// Number returns the database's number.
func (db *DB) Number() int { return db.number }

// Len returns DBSIZE, which counts dead keys too.
func (db *DB) Len() int64 { return db.all.keys }

// LenWithTTL returns how many keys have a TTL.
func (db *DB) LenWithTTL() int64 { return db.expires.keys }

// LenWithMemberTTL returns how many collections the server has on its list for member expiry.
func (db *DB) LenWithMemberTTL() int64 { return db.ordered.count + db.sampled.keys }

// AvgTTL returns INFO's estimate of the time that keys have left, in milliseconds.
func (db *DB) AvgTTL() int64 { return db.expires.AvgTTL }

// PrefetchKeys starts loading the memory that operations on some keys will need, so that the cache
// misses overlap. Key i is in dbs[i], or is passed over if that is nil.
func (ks *Keyspace) PrefetchKeys(dbs []*DB, keys []Key) {
	for i, db := range dbs[:len(keys)] {
		if db != nil {
			db.prefetch(keys[i].pos)
		}
	}
	ks.Fetch()
	if ks.objects.Made() == 0 {
		return
	}
	objects := ks.nearObjects[:0]
	for i, db := range dbs[:len(keys)] {
		if db == nil {
			continue
		}
		if en, ok := db.find(keys[i].pos); ok && en.shape().object {
			objects = append(objects, en.ref.Side().Object)
		}
	}
	for _, id := range objects {
		ks.Touched += ks.objects.At(id).touch()
	}
	ks.nearObjects = objects
}

func (db *DB) prefetch(pos slots.Pos) {
	if db.volatile.Len() > 0 {
		db.ks.Prefetch.Add(db.volatile.Home(pos))
	}
	if db.plain.Len() > 0 {
		db.ks.Prefetch.Add(db.plain.Home(pos))
	}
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
	ks := db.ks
	class := &ks.Books.Classes[k.class]
	ks.Books.Lookups += class.Weight
	db.all.use(k.pos, class.Weight)
	en, ok := db.find(k.pos)
	if ok && ks.Profile.Tables.ReadsRehashTTL {
		db.expires.use(k.pos, class.Weight)
	}
	if ok && en.Dead() {
		cause := books.ByRead
		if access == Write {
			cause = books.ByWrite
		}
		db.remove(en, cause)
		ok = false
	}
	if ok && access != Inspect && db.stamps && !ks.Books.Forked {
		ks.touch(en.ref.Side())
	}
	switch {
	case access == Write:
	case ok:
		class.Hits += class.Weight
	default:
		class.Misses += class.Weight
	}
	return en, ok
}

// Delete removes a key, and reports whether it was live.
func (db *DB) Delete(k Key, cause books.Cause) bool {
	en, ok := db.Lookup(k, Write)
	if ok {
		db.remove(en, cause)
	}
	return ok
}

// Discard removes a key, dead or not, without counting it as expired.
func (db *DB) Discard(k Key, cause books.Cause) {
	if en, ok := db.Peek(k); ok {
		db.remove(en, cause)
	}
}
