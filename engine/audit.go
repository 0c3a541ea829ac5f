package engine

import "fmt"

// Audit recounts every key and member, and returns an error if a running total disagrees.
// It is slow, and meant for tests.
func (e *Engine) Audit() error {
	classes := make([]ClassStats, len(e.classes))
	var tables, data, listed int64
	for _, db := range e.inUse {
		var keys, withTTL, withMemberTTL int64
		for en := range db.Entries() {
			shape, bytes := en.shape(), en.bytes()
			if o := en.Object(); o != nil {
				bytes = o.size(e).Used
			}
			if c := en.Collection(); c != nil {
				if err := c.audit(); err != nil {
					return err
				}
				if classes[shape.class].Members += c.Len() * shape.weight; c.listedAt != Never {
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
				tables += d.bytes
			}
		}
	}
	for i, want := range classes {
		if got := e.classes[i]; got.Keys != want.Keys || got.Members != want.Members || got.Bytes != want.Bytes {
			return fmt.Errorf("class %d counts %+v, but holds %+v", i, got.ClassStats, want)
		}
	}
	if m := e.memory; m.tables != tables || m.used != m.base+tables+data || listed != e.expiry.members.collections {
		return fmt.Errorf("memory is %+v, but tables take %d and keys %d", m, tables, data)
	}
	return nil
}

func (c *Collection) audit() error {
	recount := c.contents
	for m := range c.All() {
		recount.Count(m.size(), m.hasTTL(), -1)
	}
	if c.Len() == 0 || recount.Members != 0 || recount.WithTTL != 0 || recount.Compact != 0 || recount.Table.Used != 0 {
		return fmt.Errorf("a collection's totals %+v are off by %+v", c.contents, recount)
	}
	if c.contents.WithTTL > 0 && c.listedAt == Never {
		return fmt.Errorf("a collection with %d TTLs is not listed for expiry", c.contents.WithTTL)
	}
	return nil
}
