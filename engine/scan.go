package engine

import (
	"math"
	"math/bits"
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// Scan is one SCAN call. It visits about count keys from cursor and returns the next cursor,
// 0 at the end. Dead keys that match are deleted and live ones are passed to visit. Either
// function may be nil.
func (db *DB) Scan(cursor uint64, count int, match func(Entry) bool, visit func(Entry)) uint64 {
	e := db.e
	count = min(count, math.MaxInt/10)
	expiredBefore := e.stats.ExpiredKeys
	w := e.newWalk(db.all.scale(), count, 10*count)
	// Clients see the position bit-reversed, which is how a real cursor counts.
	next := w.inScanOrder(&db.all, slots.Pos(bits.Reverse64(cursor)>>1), false)
	for _, s := range w.found {
		dead := deadlineOf(s) < e.now
		if !dead && visit == nil {
			continue
		}
		switch en, _ := db.find(s.Pos); {
		case match != nil && !match(en):
		case dead:
			db.remove(en, ByScan)
		default:
			visit(en)
		}
	}
	// A key is visited, then copied into the reply.
	e.updateCosts()
	took := 2*time.Duration(w.counted)*e.expiry.visitCost + time.Duration(e.stats.ExpiredKeys-expiredBefore)*e.expiry.expireCost/time.Duration(w.scale)
	e.stats.ScanTime += took * time.Duration(w.scale)
	e.noteStall(took, ScanStall)
	return bits.Reverse64(uint64(next) << 1)
}

// RandomKey returns a live key at random, deleting the dead ones that it draws first.
func (db *DB) RandomKey() (Entry, bool) {
	for db.Len() > 0 {
		w := db.e.newWalk(1, 1, 1)
		w.draw(&db.all)
		en, _ := db.find(w.found[0].Pos)
		if !en.Dead() {
			return en, true
		}
		db.remove(en, ByRead)
	}
	return Entry{}, false
}
