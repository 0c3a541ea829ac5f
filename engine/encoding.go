package engine

import (
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// Compact reports whether the collection is one allocation, not a hashtable.
func (c *Collection) Compact() bool { return c.contents.Encoding != profile.Hashtable }

// Encoding returns how the collection is stored.
func (c *Collection) Encoding() profile.Encoding { return c.contents.Encoding }

func (c *Collection) rules() *profile.Tables { return &c.db.e.memberRules[c.contents.Kind] }

func (c *Collection) listpackLimits() config.Listpack {
	e := c.db.e
	switch {
	case c.contents.Kind == profile.Hash:
		return e.config.HashListpack
	case c.contents.Kind == profile.SortedSet:
		return e.config.ZSetListpack
	case e.profile.Collections.SetListpack:
		return e.config.SetListpack
	}
	return config.Listpack{}
}

// fit converts the collection if the member just added does not suit its encoding.
func (c *Collection) fit(added *profile.MemberSize) {
	switch members := c.contents.Members; {
	case c.contents.Encoding == profile.Hashtable:
	case c.contents.Encoding == profile.Intset && added.IntWidth > 0:
		if members > int64(c.db.e.config.IntsetEntries) {
			c.Convert(profile.Hashtable)
		}
	case c.outgrowsListpack(added.Longest):
		c.Convert(profile.Hashtable)
	default:
		c.Convert(profile.Listpack)
	}
	c.followCounts()
}

func (c *Collection) outgrowsListpack(longest int64) bool {
	limits := c.listpackLimits()
	return c.contents.Members > int64(limits.Entries) || longest > int64(limits.ValueBytes)
}

// AllowTTLs converts the collection to an encoding that can hold deadlines.
func (c *Collection) AllowTTLs() {
	const longestInteger = 20
	if c.contents.Encoding >= profile.ListpackEx {
		return
	}
	if c.db.e.profile.Collections.ListpackExBytes == 0 || c.contents.Encoding == profile.Intset && c.outgrowsListpack(longestInteger) {
		c.Convert(profile.Hashtable)
	}
	c.Convert(profile.ListpackEx)
}

// Convert moves the collection to an encoding, unless it is already past it.
func (c *Collection) Convert(to profile.Encoding) {
	c.contents.Encoding = max(c.contents.Encoding, to)
	c.followCounts()
}

// followCounts keeps the modelled tables in step with the members.
func (c *Collection) followCounts() {
	if c.contents.Encoding != profile.Hashtable {
		return
	}
	c.table.follow(c.rules(), c.contents.Members)
	if !c.db.e.profile.Members.Sampled {
		return
	}
	if c.contents.WithTTL > profile.VectorIndexMembers {
		c.ttlTable.follow(c.rules(), c.contents.WithTTL)
	} else {
		c.ttlTable = dict{}
	}
}

// follow is one operation that leaves a collection's table with that many keys. Only operations
// advance its rehash, so an idle collection can keep both arrays.
func (d *dict) follow(rules *profile.Tables, keys int64) {
	if keys == d.keys {
		return
	}
	grew := keys > d.keys
	if review := d.count(keys - d.keys); d.step(1) || review {
		d.resize(rules, grew, unlimited{})
		d.measure(rules)
	}
}

func (c *Collection) size() profile.Size {
	if c.Compact() {
		return c.db.e.profile.Collections.CompactSize(&c.contents)
	}
	return c.db.e.hashtableSize(&c.contents, &c.table, &c.ttlTable, c.latest-Millis(c.order.lowest().rank))
}

// hashtableSize is given the members' table, Valkey's table of those with a TTL, and the time from
// the first deadline to the last.
func (e *Engine) hashtableSize(of *profile.Contents, table, ttlTable *dict, span Millis) profile.Size {
	size := e.profile.Collections.HashtableSize(of, e.memberRules[of.Kind].Bucket.ArrayBytes(table.buckets+table.old), table.bytes)
	switch {
	case of.WithTTL == 0:
	case e.profile.Members.Sampled:
		index := e.profile.Collections.SampledIndexBytes(of.WithTTL, ttlTable.bytes)
		size.Used, size.Usage = size.Used+index, size.Usage+index
	default:
		size.Used += profile.OrderedIndexBytes(of, int64(span))
	}
	return size
}
