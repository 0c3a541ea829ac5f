package keyspace

import (
	"github.com/ttlsim/ttlsim/engine/internal/heap"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// Fork starts sharing every page with a child, or with false stops. Meanwhile the server spares the
// pages: tables put off resizing, and reads leave eviction's stamps alone.
func (ks *Keyspace) Fork(shared bool) {
	ks.Books.Forked = shared
	ks.Heap.Fork(shared)
	for _, db := range ks.InUse {
		db.shared = sharedSweep{cursor: db.expires.Cursor}
		for _, x := range db.indexes() {
			x.writes, x.sharedBytes = 0, 0
			for i := range x.parts {
				x.sharedBytes += x.parts[i].Bytes
			}
		}
	}
}

// Copied returns the bytes of keys and tables that the child has to itself.
func (ks *Keyspace) Copied() int64 {
	bytes := ks.Heap.Copied()
	for _, db := range ks.InUse {
		swept, inOrder := db.sweptInOrder()
		for _, x := range db.indexes() {
			byCycle := heap.Touched(int64(swept*float64(x.sharedBytes)), inOrder)
			atRandom := heap.Touched(x.sharedBytes, max(x.writes-inOrder, 0))
			bytes += byCycle + int64(float64(atRandom)*(1-float64(byCycle)/float64(max(x.sharedBytes, 1))))
		}
	}
	return bytes
}

// sharedSweep is where a database's cycle stood at the last fork, and how many keys it has deleted since.
type sharedSweep struct {
	cursor  uint64
	expired int64
}

// sweptInOrder returns the share of the tables that the cycle has passed since the fork, and the keys that it deleted
// there. Both are 0 unless it takes neighbouring buckets in turn, and so writes to few pages.
func (db *DB) sweptInOrder() (share float64, keys int64) {
	x := &db.expires
	if db.ks.Profile.Cycle.Choice != profile.IndexOrder {
		return 0, 0
	}
	return min(1, float64(x.Cursor-db.shared.cursor)*float64(x.Scale())/float64(max(x.parts[0].Buckets, 1))), db.shared.expired
}

// copyRehashed accounts for a rehash that has ended while a child runs.
func (x *Index) copyRehashed(d *part) {
	if x.writes += d.Keys; len(x.parts) > 1 {
		return
	}
	if x.second == nil {
		x.ks.Heap.Rehashed(profile.DeadlineRole)
	} else {
		x.ks.Heap.Rehashed(profile.EntryRole)
	}
}
