package engine

import "github.com/ttlsim/ttlsim/engine/profile"

// AddClass adds a class. Each key of a sampled class stands for Options.Scale real ones; the
// keys of any other stand for themselves.
func (e *Engine) AddClass(sampled bool) Class { return e.keys.AddClass(sampled) }

// Numbered returns key n of a class. Such keys have no name, and never collide.
func (e *Engine) Numbered(c Class, n uint64) Key { return e.keys.Numbered(c, n) }

// Named returns the key of that name. Two names are one key if their 63-bit hashes agree.
func (e *Engine) Named(c Class, name string) Key { return e.keys.Named(c, name) }

// Hashed returns the key whose name has that xxhash.
func (e *Engine) Hashed(c Class, hash uint64) Key { return e.keys.Hashed(c, hash) }

// StringShape returns the shape of a string key.
func (e *Engine) StringShape(c Class, nameLen int64, value profile.Text) Shape {
	return e.keys.StringShape(c, nameLen, value)
}

// NumberedMember returns the identity of member n.
func (e *Engine) NumberedMember(n uint64) MemberID { return e.keys.NumberedMember(n) }

// NamedMember returns the identity of the member of that name.
func (e *Engine) NamedMember(name string) MemberID { return e.keys.NamedMember(name) }

// MemberShape returns the shape of a member. The value is a hash field's value or a score.
func (e *Engine) MemberShape(kind profile.Kind, name, value profile.Text) MemberShape {
	return e.keys.MemberShape(kind, name, value)
}

// Prefetch starts loading the memory that operations on some keys will need, so that the cache
// misses overlap. Key i is in dbs[i], or is passed over if that is nil.
func (e *Engine) Prefetch(dbs []*DB, keys []Key) { e.keys.PrefetchKeys(dbs, keys) }

// Fetch does the loads that Collection.Prefetch has noted.
func (e *Engine) Fetch() { e.keys.Fetch() }

// Lumped returns the shape of a sampled key that stands for one rare key among usual ones.
func (e *Engine) Lumped(usual, rare Shape) Shape { return e.keys.Lumped(usual, rare) }
