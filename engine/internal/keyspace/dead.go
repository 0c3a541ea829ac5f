package keyspace

import (
	"iter"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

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
func (ks *Keyspace) Dead() iter.Seq[*books.Removal] {
	return func(yield func(*books.Removal) bool) {
		for _, db := range ks.InUse {
			for ref := range db.volatile.Before(slots.MetaAt(ks.Clock.Now())) {
				en := Entry{db, ref}
				bytes := en.bytes()
				if c := en.Collection(); c != nil {
					for m := range c.Dead() {
						bytes -= m.Bytes()
					}
				}
				if !yield(ks.describe([]slots.Slot{en.slot()}, bytes, books.Deleted)) {
					return
				}
			}
			if db.LenWithMemberTTL() > 0 && !db.deadMembers(yield) {
				return
			}
		}
	}
}

func (db *DB) deadMembers(yield func(*books.Removal) bool) bool {
	for en := range db.Entries() {
		if c := en.Collection(); c != nil {
			for m := range c.Dead() {
				if !yield(m.Removal(books.Deleted)) {
					return false
				}
			}
		}
	}
	return true
}
