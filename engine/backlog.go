package engine

import (
	"math/bits"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// PlaceDead moves a class's dead string keys to where the cycle's cursor has not been since their
// deadlines; unswept gives the share of the table that it has not passed for some milliseconds.
// On a running server the dead lie thickest just
// ahead of the cursor, and that sets the cycle's pace. A key that has moved no longer answers to
// its number.
func (db *DB) PlaceDead(c Class, unswept func(millis float64) float64) {
	e, x := db.e, &db.expires
	if e.profile.Cycle.Choice == profile.RandomDraws {
		return
	}
	var dead []slots.Slot
	for ref := range db.volatile.Before(metaAt(e.now)) {
		if shape := (Entry{db, ref}).shape(); shape.class == c && !shape.object {
			dead = append(dead, *ref.Slot())
		}
	}
	for _, s := range dead {
		moved, reach := s, max(0.02, unswept(float64(e.now-deadlineOf(s)-2)))
		for tries := 0; x.ahead(moved.Pos) > reach && tries < 200; tries++ {
			moved.Pos = e.randomPos()
		}
		to, added := db.volatile.Add(moved)
		if !added {
			continue
		}
		from, _ := db.volatile.Find(s.Pos)
		if db.stamps {
			*to.Side() = *from.Side()
		}
		db.volatile.Delete(from)
		for _, table := range [...]*index{&db.all, x} {
			if weight := e.shapes[shapeID(s)].weight; len(table.parts) > 1 {
				table.add(moved.Pos, weight)
				table.add(s.Pos, -weight)
			}
		}
	}
}

// Ahead returns the share of a sweep that the cycle's cursor will cover before it reaches a key.
func (db *DB) Ahead(k Key) float64 { return db.expires.ahead(k.pos) }

// ahead returns the share of a sweep that the cursor will cover before it reaches pos.
func (x *index) ahead(pos slots.Pos) float64 {
	if x.e.profile.Cycle.Choice == profile.ScanOrder {
		return float64((pos-slots.Pos(x.cursor))%end) / float64(end)
	}
	buckets, scale := x.parts[0].buckets, x.scale()
	digits := bucketDigits(buckets, scale)
	number := bits.Reverse64(uint64(pos/x.width(buckets, scale))) >> (64 - digits)
	return float64((number-x.cursor)%(1<<digits)) / float64(uint64(1)<<digits)
}
