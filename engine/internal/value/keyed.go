package value

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine/internal/dict"
	"github.com/ttlsim/ttlsim/engine/internal/heap"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// A MemberID identifies a member within a hash, a set or a sorted set.
type MemberID struct{ pos slots.Pos }

// NumberedMember returns the identity of member n.
func (env *Env) NumberedMember(n uint64) MemberID { return MemberID{slots.Mix(n ^ env.Seed)} }

// NamedMember returns the identity of the member of that name.
func (env *Env) NamedMember(name string) MemberID {
	return env.NumberedMember(xxhash.Sum64String(name))
}

// A MemberShape is the size of a member that has no real name.
type MemberShape uint32

// namedMember marks a member whose size follows from its text.
const namedMember MemberShape = 0

// MemberShape returns the shape of a member. The value is a hash field's value or a score.
func (env *Env) MemberShape(kind profile.Kind, name, value profile.Text) MemberShape {
	size, limits := env.Profile.Collections.Member(kind, name, value), &env.Config.Limits
	switch longest := max(limits.HashListpack.ValueBytes, limits.SetListpack.ValueBytes, limits.ZSetListpack.ValueBytes, 20); {
	case size.Longest > int64(longest):
		size.Longest, size.Compact = math.MaxInt32, size.Table[0].Used // never compact, so size classes suffice
	case len(env.memberSizes) >= 1<<(slots.TagBits-1):
		size.Longest, size.Compact = env.Profile.Collections.Alloc(size.Longest)/2, env.Profile.Collections.Alloc(size.Compact) // a tag has no room for more
	}
	id, ok := env.memberShapeOf[size]
	if !ok {
		if env.memberShapeOf == nil {
			env.memberShapeOf = map[profile.MemberSize]MemberShape{}
		}
		env.memberSizes = append(env.memberSizes, size)
		id = MemberShape(len(env.memberSizes))
		env.memberShapeOf[size] = id
	}
	return id
}

// sizeOfNamed returns a size that is valid until the next call.
func (env *Env) sizeOfNamed(kind profile.Kind, name string, value profile.Text) *profile.MemberSize {
	env.namedSize = env.Profile.Collections.Member(kind, profile.TextOf(name), value)
	return &env.namedSize
}

// keyed is what hashes, sets and sorted sets have in common: members that are found by name, in
// a compact encoding until they outgrow it.
type keyed struct {
	owned
	members  slots.Table
	contents profile.Contents
	run      heap.Run
	table    *dict.Dict // the real hashtable, once there is one
}

// Kind returns the collection's type.
func (k *keyed) Kind() profile.Kind { return k.contents.Kind }

// Len returns the number of members, dead ones too.
func (k *keyed) Len() int64 { return k.contents.Members }

// Compact reports whether the collection is one allocation, not a hashtable.
func (k *keyed) Compact() bool { return k.contents.Encoding != profile.Hashtable }

// Encoding returns how the collection is stored.
func (k *keyed) Encoding() profile.Encoding { return k.contents.Encoding }

// EncodingName returns what OBJECT ENCODING says.
func (k *keyed) EncodingName() string { return k.env.Profile.Collections.EncodingName(&k.contents) }

// Pieces returns how many members must be freed one by one.
func (k *keyed) Pieces() int64 {
	if k.Compact() {
		return 0
	}
	return k.contents.Members
}

// Body returns the allocations that are not the members'.
func (k *keyed) Body(used int64) profile.Footprint {
	buckets := int64(0)
	if k.table != nil {
		buckets = k.table.Buckets
	}
	return k.env.Profile.Collections.Body(&k.contents, used, buckets)
}

// group returns the members in the heap that one is like. Only those of a hashtable are there.
func (k *keyed) group(size *profile.MemberSize, ttl bool) *heap.Group {
	which := 0
	if ttl {
		which = 1
	}
	return k.account.groupOf(k.env, &k.account.member[which], size.Table[which].Footprint, k.run.Exists())
}

func (k *keyed) heapID(id MemberID) slots.Pos { return k.run.ID(id.pos ^ k.account.ID) }

// WrittenWhole says of an empty collection that it will get that many members, which then stay until its key goes.
func (k *keyed) WrittenWhole(members int64) { k.run = k.env.Heap.NewRun(k.account.Class, members) }

// place puts a member into the heap, in place of the one of that name in group old, if any.
func (k *keyed) place(id MemberID, old, group *heap.Group) {
	if old == nil {
		k.env.Heap.Add(group, k.heapID(id))
	} else {
		k.env.Heap.Change(old, group, k.heapID(id), k.contents.Kind == profile.Hash)
	}
}

// Prefetch notes a member that will soon be needed, for Fetch.
func (k *keyed) Prefetch(id MemberID) { k.env.Prefetch.Add(k.members.Home(id.pos)) }

func (k *keyed) rules() *profile.Tables { return k.env.Sizer.MemberTables(k.contents.Kind) }

// followCount keeps the modelled table in step with the members. It reports whether the table is new.
func (k *keyed) followCount() (converted bool) {
	if k.Compact() {
		return false
	}
	if converted = k.table == nil; converted {
		k.table = new(dict.Dict)
	}
	k.table.Follow(k.rules(), k.contents.Members)
	return converted
}

// FinishRehash makes it as if the members had been there, and been read, for a long time.
func (k *keyed) FinishRehash() {
	if k.table != nil {
		k.table.Settle(k.rules())
	}
}

// step is a command's lookup, which helps a rehash along. It reports whether that finished one.
func (k *keyed) step() bool {
	finished := k.table != nil && k.table.Step(1)
	if finished {
		k.table.Measure(k.rules())
	}
	return finished
}

func (k *keyed) size(indexBytes, spanMillis int64) profile.Size {
	if k.Compact() {
		return k.env.Profile.Collections.CompactSize(&k.contents)
	}
	return k.env.Sizer.HashtableSize(&k.contents, profile.TableState{
		Buckets: k.table.Buckets + k.table.Old, Bytes: k.table.Bytes, IndexBytes: indexBytes, SpanMillis: spanMillis,
	})
}
