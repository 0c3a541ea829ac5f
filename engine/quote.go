package engine

import "github.com/ttlsim/ttlsim/engine/profile"

// The methods here say what data would add to used_memory, without storing it. Tables are taken to
// have grown to their size and finished rehashing.

// StringBytes is for a string key.
func (e *Engine) StringBytes(nameLen int64, value profile.Text, ttl bool) int64 {
	return e.stringSize(nameLen, value, ttl).Used
}

// KeyBytes is for a key of any other type, without its value.
func (e *Engine) KeyBytes(nameLen int64, ttl bool) int64 {
	return e.inCluster(e.profile.Strings.Key(nameLen, ttl)).Used
}

// MembersBytes is for a collection without its key. Span is from its first deadline to its last.
func (e *Engine) MembersBytes(of *profile.Contents, span Millis) int64 {
	if of.Encoding != profile.Hashtable {
		return e.profile.Collections.CompactSize(of).Used
	}
	rules := &e.memberRules[of.Kind]
	table, ttlTable := grownTo(rules, of.Members), grownTo(rules, of.WithTTL)
	return e.hashtableSize(of, &table, &ttlTable, span).Used
}

// TableBytes is for a database's two tables.
func (e *Engine) TableBytes(keys, withTTL int64) (bytes int64) {
	rules, parts := &e.profile.Tables, int64(len(e.dbs[0].all.parts))
	for i, n := range [...]int64{keys, withTTL} {
		bytes += grownTo(rules, n/parts).bytes*(parts-n%parts) + grownTo(rules, n/parts+1).bytes*(n%parts)
		if parts > 1 {
			bytes += min(n, parts) * rules.SlotBytes[i]
		}
	}
	return bytes
}

func grownTo(rules *profile.Tables, keys int64) (d dict) {
	if keys > 0 {
		d.keys, d.buckets = keys, rules.Bucket.Grown(keys)
		d.measure(rules)
	}
	return d
}
