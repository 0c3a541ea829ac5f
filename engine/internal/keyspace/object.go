package keyspace

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/books"
	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/heap"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
	"github.com/ttlsim/ttlsim/engine/internal/value"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// An Object is the part of a key that does not fit its slot: a real name and text, or a value of
// another type. Callers read it and must not change it.
type Object struct {
	Name string

	text     string      // a string key's value
	edited   *buffer     // in place of that, once it has been changed in place
	spelt    bool        // it is kept as text, even if it reads as an integer
	value    value.Value // nil for a string
	account  value.Account
	nameLen  int64
	keyBytes int64 // with any text
	group    *heap.Group
	id       uint32
}

// Version differs after every change to the key.
func (o *Object) Version() uint64 { return o.account.Version }

// touch loads the parts that a change to the value needs. The result only keeps that from being optimised away.
func (o *Object) touch() uint64 {
	return uint64(len(o.text)) + uint64(o.account.Weight+o.account.Members+o.nameLen)
}

func (o *Object) bytes() int64 { return o.keyBytes + o.account.Bytes }

func (o *Object) keySize(s *profile.Sizer) profile.Allocated {
	switch ttl := o.account.Deadline != clock.Never; {
	case o.value != nil:
		return s.Key(o.nameLen, ttl)
	case o.edited != nil:
		return s.EditedKey(o.nameLen, o.edited.Buffer, ttl)
	default:
		return s.StringKey(o.nameLen, o.stored(), ttl)
	}
}

// measure works out the size of a key, without its members, and returns its group.
func (ks *Keyspace) measure(o *Object) *heap.Group {
	size := o.keySize(&ks.Sizer)
	o.keyBytes, o.group = size.Used, ks.Heap.Group(o.account.Class, o.account.Weight, size.Footprint, false)
	return o.group
}

// Object returns the key's Object, or nil if it is a bare slot.
func (en Entry) Object() *Object {
	if !en.shape().object {
		return nil
	}
	return en.db.ks.objects.At(en.ref.Side().Object)
}

// Value returns what the key holds, or nil if it is a string.
func (en Entry) Value() value.Value {
	if o := en.Object(); o != nil {
		return o.value
	}
	return nil
}

// Kind returns the key's type.
func (en Entry) Kind() profile.Kind {
	if v := en.Value(); v != nil {
		return v.Kind()
	}
	return profile.String
}

// MemoryUsage returns what MEMORY USAGE says of a key that has an Object.
func (en Entry) MemoryUsage() int64 {
	usage := en.Object().keySize(&en.db.ks.Sizer).Usage
	if v := en.Value(); v != nil {
		usage += v.Size().Usage
	}
	return usage
}

// Encoding returns what OBJECT ENCODING says of a key that has an Object.
func (en Entry) Encoding() string {
	switch o := en.Object(); {
	case o.value != nil:
		return o.value.EncodingName()
	case o.edited == nil && o.stored().Integer:
		return "int"
	case o.edited == nil && en.db.ks.Profile.Strings.Embeds(o.nameLen, o.Len(), en.HasTTL()):
		return "embstr"
	}
	return "raw"
}

// A Label is what a new key is called. One without a real name gives only the name's length.
type Label struct {
	Name string
	Len  int64
}

func (db *DB) newObject(k Key, label Label, deadline clock.Millis) *Object {
	if !db.hasObjects {
		db.hasObjects = true
		db.prepareSides()
	}
	b := &db.ks.Books
	id, o := db.ks.objects.Take()
	*o = Object{
		Name: label.Name, nameLen: max(label.Len, int64(len(label.Name))), id: id,
		account: value.Account{Class: k.class, Weight: b.Classes[k.class].Weight, Deadline: deadline, Version: b.NextVersion()},
	}
	o.account.ID = slots.Mix(o.account.Version ^ db.ks.Seed>>1)
	return o
}

func (db *DB) putObject(k Key, o *Object, v value.Value) {
	if o.value = v; v != nil {
		o.account.Bytes = v.Size().Used
	}
	db.ks.measure(o)
	db.put(k, db.ks.objectShapes[k.class], o.account.Deadline, o)
}

// dropObject frees an Object whose key is going, and returns the bytes of its dead members.
func (db *DB) dropObject(o *Object, cause books.Cause) (deadBytes int64) {
	ks := db.ks
	if cause <= books.ByScan {
		db.announce(o, Expired)
	} else if cause == books.Evicted {
		db.announce(o, EvictedKey)
	}
	if v := o.value; v != nil {
		if pieces := v.Pieces(); pieces > 0 && (pieces <= lazyFreePieces || !ks.freesLazily(cause)) {
			ks.Clock.Busy(clock.Free, time.Duration(pieces)*ks.Profile.Costs.FreeMember, o.account.Weight)
		}
		deadBytes = v.Release(cause)
		o.account.Close(&ks.Env)
		ks.Books.Classes[o.account.Class].Members -= o.account.Members * o.account.Weight
	}
	ks.objects.Give(o.id)
	*o = Object{}
	return deadBytes
}

// Above this many pieces, lazy freeing hands a value to a background thread.
const lazyFreePieces = 64

func (ks *Keyspace) freesLazily(cause books.Cause) bool {
	switch cause {
	case books.Evicted:
		return ks.Config.LazyEviction
	case books.Deleted:
		return ks.Config.LazyUserDel
	case books.Overwritten:
		return ks.Config.LazyServerDel
	case books.Unlinked, books.Dropped:
		return true
	}
	return ks.Config.LazyExpire
}
