package engine

import (
	"iter"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// Cause is why a key or member left.
type Cause uint8

const (
	ByCycle Cause = iota
	ByRead
	ByWrite
	ByScan
	Evicted
	Dropped // dead when a snapshot was loaded
	Deleted
	Unlinked // deleted, and freed in the background
	Overwritten
)

// A Removal is keys or members leaving, or ones that are still stored (see Engine.Dead). They are
// alike but for their deadlines.
type Removal struct {
	Deadlines   []Millis
	KeyDeadline Millis // of the key that holds them, if they are members
	Bytes       int64  // of each; for a collection, without its dead members
	Weight      int64  // how many real ones each stands for
	Class       Class
	Cause       Cause
	Dead        bool
	Member      bool
}

func (db *DB) remove(en Entry, cause Cause) {
	table := &db.plain
	if en.HasTTL() {
		table = &db.volatile
	}
	db.release(en, cause)
	table.Delete(en.ref)
}

// release does everything about a key's removal but vacate its slot.
func (db *DB) release(en Entry, cause Cause) {
	db.releaseAlike([]slots.Slot{en.slot()}, en.bytes(), en.Object(), cause)
}

// releaseAlike is release for keys of one shape in one modelled table. One with an Object comes alone.
func (db *DB) releaseAlike(keys []slots.Slot, bytes int64, o *Object, cause Cause) {
	e, pos, shape := db.e, keys[0].Pos, &db.e.shapes[shapeID(keys[0])]
	count := int64(len(keys)) * shape.weight
	e.addBytes(shape.class, -bytes*count)
	e.classes[shape.class].Keys -= count
	switch cause {
	case ByCycle:
		e.stats.ExpiredKeysActive += count
		fallthrough
	case ByRead, ByWrite, ByScan:
		e.stats.ExpiredKeys += count
	case Evicted:
		e.stats.EvictedKeys += count
	case Dropped:
		e.stats.DroppedKeys += count
	default:
		e.stats.DeletedKeys += count
	}
	if o != nil {
		bytes -= db.dropObject(o, cause)
	}
	if e.onRemove != nil {
		e.onRemove(e.describe(keys, bytes, cause))
	}
	db.all.use(pos, count)
	db.all.add(pos, -count)
	if deadlineOf(keys[0]) != farthest {
		if cause != ByCycle || e.profile.Cycle.RehashesTTLTable {
			db.expires.use(pos, count)
		}
		db.expires.add(pos, -count)
	}
}

func (e *Engine) describe(keys []slots.Slot, bytes int64, cause Cause) *Removal {
	r, shape := &e.removal, &e.shapes[shapeID(keys[0])]
	deadlines := r.Deadlines[:0]
	for _, s := range keys {
		deadlines = append(deadlines, deadlineOf(s))
	}
	r.Deadlines, r.KeyDeadline, r.Bytes, r.Weight, r.Class = deadlines, Never, bytes, shape.weight, shape.class
	r.Cause, r.Dead, r.Member = cause, cause <= ByScan || deadlines[0] < e.now, false
	return r
}

// Entries yields every stored key, dead ones too. The database must not change meanwhile.
func (db *DB) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, table := range [...]*slots.Table{&db.volatile, &db.plain} {
			for ref := range table.All() {
				if !yield(Entry{db, ref}) {
					return
				}
			}
		}
	}
}

// Dead yields every key and member that is past its deadline but still stored: what a real
// server cannot tell. It reads every key with a TTL and changes nothing. Each Removal is of one
// key or member, and is valid until the next.
func (e *Engine) Dead() iter.Seq[*Removal] {
	return func(yield func(*Removal) bool) {
		for _, db := range e.inUse {
			for ref := range db.volatile.Before(metaAt(e.now)) {
				en := Entry{db, ref}
				bytes := en.bytes()
				if c := en.Collection(); c != nil {
					bytes -= c.deadBytes()
				}
				if !yield(e.describe([]slots.Slot{en.slot()}, bytes, Deleted)) {
					return
				}
			}
			if db.LenWithMemberTTL() == 0 {
				continue
			}
			for en := range db.Entries() {
				for m := range en.deadMembers() {
					if !yield(m.removal(m.size(), Deleted)) {
						return
					}
				}
			}
		}
	}
}

func (c *Collection) deadBytes() (bytes int64) {
	for m := range c.dead() {
		bytes += m.Bytes()
	}
	return bytes
}

func (en Entry) deadMembers() iter.Seq[Member] {
	if c := en.Collection(); c != nil {
		return c.dead()
	}
	return noMembers
}

func noMembers(func(Member) bool) {}

// removeWhere removes the keys that doomed picks.
func (db *DB) removeWhere(doomed func(Entry) bool, cause Cause) {
	var batch [gatherChunk]slots.Slot
	for from := slots.Pos(0); ; {
		n := db.all.gather(batch[:], from, end)
		if n == 0 {
			return
		}
		for _, s := range batch[:n] {
			if en, _ := db.find(s.Pos); doomed(en) {
				db.remove(en, cause)
			}
		}
		from = batch[n-1].Pos + 1
	}
}

// Flush empties the database.
func (db *DB) Flush() {
	db.removeWhere(func(Entry) bool { return true }, Unlinked)
	for _, x := range db.indexes() {
		x.presize(func(*dict) int64 { return 0 })
		x.sweep = sweep{}
	}
}

// presize replaces every table by one made for that many keys.
func (x *index) presize(keys func(*dict) int64) {
	for i := range x.parts {
		d := &x.parts[i]
		d.old, d.buckets = 0, 0
		if n := keys(d); n > 0 {
			d.buckets = x.e.profile.Tables.Bucket.Fitting(n)
		}
		x.sync(d)
	}
}

// Restart saves a snapshot and starts again from it, in no time. The snapshot holds dead keys,
// so the new tables are sized for them, but loading drops them. Counters carry on.
func (e *Engine) Restart() {
	for _, db := range e.inUse {
		saved := map[*dict]int64{}
		for _, x := range db.indexes() {
			for i := range x.parts {
				saved[&x.parts[i]] = x.parts[i].keys
			}
		}
		db.removeWhere(Entry.Dead, Dropped)
		for _, x := range db.indexes() {
			x.presize(func(d *dict) int64 { return saved[d] })
			x.sweep = sweep{}
		}
	}
	e.stats.StaleEstimate, e.expiry.timedOut = 0, false
	e.eviction.pool = e.eviction.pool[:0]
}
