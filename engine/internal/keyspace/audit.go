package keyspace

import (
	"fmt"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
)

// Audit recounts every key and member, and returns an error if a running total disagrees.
// It is slow, and meant for tests.
func (ks *Keyspace) Audit() error {
	classes := make([]books.ClassStats, len(ks.Books.Classes))
	var tables, data, listed int64
	for _, db := range ks.InUse {
		var keys, withTTL, withMemberTTL int64
		for en := range db.Entries() {
			shape, bytes := en.shape(), en.bytes()
			if v := en.Value(); v != nil {
				classes[shape.class].Members += v.Len() * shape.weight
				bytes = en.Object().keySize(&ks.Sizer).Used + v.Size().Used
			}
			if c := en.Collection(); c != nil {
				if err := c.audit(); err != nil {
					return err
				}
				if c.listedAt != clock.Never {
					withMemberTTL += shape.weight
					listed++
				}
			}
			if keys += shape.weight; en.HasTTL() {
				withTTL += shape.weight
			}
			classes[shape.class].Keys += shape.weight
			classes[shape.class].Bytes += bytes * shape.weight
			data += bytes * shape.weight
		}
		if keys != db.Len() || withTTL != db.LenWithTTL() || withMemberTTL != db.LenWithMemberTTL() {
			return fmt.Errorf("db %d counts %d keys, %d with a TTL and %d with member TTLs, but holds %d, %d and %d",
				db.number, db.Len(), db.LenWithTTL(), db.LenWithMemberTTL(), keys, withTTL, withMemberTTL)
		}
		for _, x := range db.indexes() {
			for _, d := range x.parts {
				tables += d.Bytes
			}
		}
	}
	for i, want := range classes {
		if got := ks.Books.Classes[i]; got.Keys != want.Keys || got.Members != want.Members || got.Bytes != want.Bytes {
			return fmt.Errorf("class %d counts %+v, but holds %+v", i, got.ClassStats, want)
		}
	}
	if m := ks.Books.Memory(); m.Tables != tables || m.Used != m.Base+tables+data || listed != ks.Listed {
		return fmt.Errorf("memory is %+v, but tables take %d and keys %d", m, tables, data)
	}
	return nil
}

func (c *Collection) audit() error {
	if c.Len() == 0 || c.WithTTL() > 0 && c.listedAt == clock.Never {
		return fmt.Errorf("a collection of %d members, %d with TTLs, is listed at %d", c.Len(), c.WithTTL(), c.listedAt)
	}
	return c.Audit()
}
