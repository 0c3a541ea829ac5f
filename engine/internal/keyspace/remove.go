package keyspace

import (
	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

func (db *DB) remove(en Entry, cause books.Cause) {
	table := &db.plain
	if en.HasTTL() {
		table = &db.volatile
	}
	db.release(en, cause)
	table.Delete(en.ref)
}

// release does everything about a key's removal but vacate its slot.
func (db *DB) release(en Entry, cause books.Cause) {
	db.releaseAlike([]slots.Slot{en.slot()}, en.bytes(), en.Object(), cause)
}

// releaseAlike is release for keys of one shape in one modelled table. One with an Object comes alone.
func (db *DB) releaseAlike(keys []slots.Slot, bytes int64, o *Object, cause books.Cause) {
	ks, pos, shape := db.ks, keys[0].Pos, db.ks.shapeOf(keys[0])
	count := int64(len(keys)) * shape.weight
	ks.Books.AddData(shape.class, -bytes*count)
	ks.Books.CountKeys(shape.class, cause, count)
	group := shape.group(keys[0].HasTTL())
	if o != nil {
		group = o.group
		bytes -= db.dropObject(o, cause)
	}
	ks.Heap.RemoveAll(group, keys, db.salt, cause != books.ByCycle)
	if ks.Books.Forked && cause == books.ByCycle {
		db.shared.expired += count
	}
	if ks.Books.OnRemove != nil {
		ks.Books.OnRemove(ks.describe(keys, bytes, cause))
	}
	db.all.use(pos, count)
	db.all.add(pos, -count)
	if keys[0].HasTTL() {
		if cause != books.ByCycle || ks.Profile.Cycle.RehashesTTLTable {
			db.expires.use(pos, count)
		}
		db.expires.add(pos, -count)
	}
}

func (ks *Keyspace) describe(keys []slots.Slot, bytes int64, cause books.Cause) *books.Removal {
	r, shape := ks.Books.Scratch(), ks.shapeOf(keys[0])
	deadlines := r.Deadlines[:0]
	for _, s := range keys {
		deadlines = append(deadlines, s.Deadline())
	}
	r.Deadlines, r.KeyDeadline, r.Bytes, r.Weight, r.Class = deadlines, clock.Never, bytes, shape.weight, shape.class
	r.Cause, r.Dead, r.Member = cause, cause <= books.ByScan || deadlines[0] < ks.Clock.Now(), false
	return r
}

// removeWhere removes the keys that doomed picks.
func (db *DB) removeWhere(doomed func(Entry) bool, cause books.Cause) {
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
	db.removeWhere(func(Entry) bool { return true }, books.Unlinked)
	for _, x := range db.indexes() {
		x.presize(func(*part) int64 { return 0 })
		x.Sweep = Sweep{}
	}
}

// presize replaces every table by one made for that many keys.
func (x *Index) presize(keys func(*part) int64) {
	for i := range x.parts {
		d := &x.parts[i]
		d.Old, d.Buckets = 0, 0
		if n := keys(d); n > 0 {
			d.Buckets = x.ks.Profile.Tables.Bucket.Fitting(n)
		}
		x.sync(d)
	}
}

// Restart saves a snapshot and starts again from it, in no time. The snapshot holds dead keys,
// so the new tables are sized for them, but loading drops them. Counters carry on.
func (ks *Keyspace) Restart() {
	for _, db := range ks.InUse {
		saved := map[*part]int64{}
		for _, x := range db.indexes() {
			for i := range x.parts {
				saved[&x.parts[i]] = x.parts[i].Keys
			}
		}
		db.removeWhere(Entry.Dead, books.Dropped)
		for _, x := range db.indexes() {
			x.presize(func(d *part) int64 { return saved[d] })
			x.Sweep = Sweep{}
		}
	}
	ks.Heap.Restart()
}
