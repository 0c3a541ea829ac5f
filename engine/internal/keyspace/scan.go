package keyspace

import (
	"math"
	"math/bits"
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// Scan is one SCAN call. It visits about count keys from cursor and returns the next cursor,
// 0 at the end. Dead keys that match are deleted and live ones are passed to visit. Either
// function may be nil.
func (db *DB) Scan(cursor uint64, count int, match func(Entry) bool, visit func(Entry)) uint64 {
	ks := db.ks
	count = min(count, math.MaxInt/10)
	ks.Clock.Hold()
	defer ks.Clock.Release()
	expiredBefore := ks.Books.Stats.ExpiredKeys
	w := ks.NewWalk(db.all.Scale(), count, 10*count)
	// Clients see the position bit-reversed, which is how a real cursor counts.
	next := w.InScanOrder(&db.all, slots.Pos(bits.Reverse64(cursor)>>1), false)
	for _, s := range w.Found {
		dead := s.Deadline() < ks.Clock.Now()
		if !dead && visit == nil {
			continue
		}
		switch en, _ := db.find(s.Pos); {
		case match != nil && !match(en):
		case dead:
			db.remove(en, books.ByScan)
		default:
			visit(en)
		}
	}
	// A key is visited, then copied into the reply.
	costs := ks.CostsNow()
	took := 2*time.Duration(w.Counted)*costs.Examine + time.Duration(ks.Books.Stats.ExpiredKeys-expiredBefore)*costs.Expire/time.Duration(w.scale)
	ks.Books.Stats.ScanTime += took * time.Duration(w.scale)
	ks.Clock.Busy(clock.Scan, took, w.scale)
	return bits.Reverse64(uint64(next) << 1)
}

// RandomKey returns a live key at random, deleting the dead ones that it draws first.
func (db *DB) RandomKey() (Entry, bool) {
	for db.Len() > 0 {
		w := db.ks.NewWalk(1, 1, 1)
		w.Draw(&db.all)
		en, _ := db.find(w.Found[0].Pos)
		if !en.Dead() {
			return en, true
		}
		db.remove(en, books.ByRead)
	}
	return Entry{}, false
}
