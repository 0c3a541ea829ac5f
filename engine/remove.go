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

// A Removal is a key or member leaving, or one that is still stored (see Engine.Dead).
type Removal struct {
	Deadline    Millis
	WastedSince Millis // its deadline, or its key's if that is earlier
	Bytes       int64  // of one; for a collection, without its dead members
	Weight      int64  // how many real ones it stands for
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

func (en Entry) removal(cause Cause) Removal {
	shape, deadline := en.shape(), deadlineOf(en.slot())
	return Removal{
		Deadline: deadline, WastedSince: deadline, Bytes: en.bytes(), Weight: shape.weight,
		Class: shape.class, Cause: cause, Dead: cause <= ByScan || en.Dead(),
	}
}

// release does everything about a key's removal but vacate its slot.
func (db *DB) release(en Entry, cause Cause) {
	e, pos := db.e, en.slot().Pos
	r := en.removal(cause)
	e.addBytes(r.Class, -r.Bytes*r.Weight)
	e.classes[r.Class].Keys -= r.Weight
	switch cause {
	case ByCycle:
		e.stats.ExpiredKeysActive += r.Weight
		fallthrough
	case ByRead, ByWrite, ByScan:
		e.stats.ExpiredKeys += r.Weight
	case Evicted:
		e.stats.EvictedKeys += r.Weight
	case Dropped:
		e.stats.DroppedKeys += r.Weight
	default:
		e.stats.DeletedKeys += r.Weight
	}
	if o := en.Object(); o != nil {
		r.Bytes -= db.dropObject(o, cause)
	}
	if e.onRemove != nil {
		e.onRemove(r)
	}
	db.all.use(pos, r.Weight)
	db.all.add(pos, -r.Weight)
	if r.Deadline != farthest {
		if cause != ByCycle || e.profile.Cycle.RehashesTTLTable {
			db.expires.use(pos, r.Weight)
		}
		db.expires.add(pos, -r.Weight)
	}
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
// server cannot tell. It reads every key with a TTL and changes nothing.
func (e *Engine) Dead() iter.Seq[Removal] {
	return func(yield func(Removal) bool) {
		for _, db := range e.inUse {
			for ref := range db.volatile.Before(metaAt(e.now)) {
				en := Entry{db, ref}
				r := en.removal(Deleted)
				if c := en.Collection(); c != nil {
					for member := range c.dead() {
						r.Bytes -= member.removal(Deleted).Bytes
					}
				}
				if !yield(r) {
					return
				}
			}
			if !db.hasObjects {
				continue
			}
			for en := range db.Entries() {
				if c := en.Collection(); c != nil {
					for member := range c.dead() {
						if !yield(member.removal(Deleted)) {
							return
						}
					}
				}
			}
		}
	}
}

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
