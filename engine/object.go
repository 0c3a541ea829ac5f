package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// An Object is the part of a key that does not fit its slot: a real name and value, or members.
// Callers read it and must not change it.
type Object struct {
	Name string
	Text string // a string key's value
	Room int64  // the bytes allocated for Text, if it has grown in place

	Version uint64 // differs after every change to the key

	members  *Collection
	nameLen  int64
	deadline Millis
	bytes    int64
	id       uint32
}

// Object returns the key's Object, or nil if it is a bare slot.
func (en Entry) Object() *Object {
	if !en.shape().object {
		return nil
	}
	return en.db.e.objects.at(en.ref.Side().Object)
}

// Collection returns the key's members, or nil if it is a string.
func (en Entry) Collection() *Collection {
	if o := en.Object(); o != nil {
		return o.members
	}
	return nil
}

// Kind returns the key's type.
func (en Entry) Kind() profile.Kind {
	if c := en.Collection(); c != nil {
		return c.contents.Kind
	}
	return profile.String
}

// Key returns the key that is stored here.
func (en Entry) Key() Key { return Key{en.slot().Pos, en.shape().class} }

// MemoryUsage returns what MEMORY USAGE says of a key that has an Object.
func (en Entry) MemoryUsage() int64 { return en.Object().size(en.db.e).Usage }

// Encoding returns what OBJECT ENCODING says of a key that has an Object.
func (en Entry) Encoding() string {
	o, p := en.Object(), &en.db.e.profile
	switch {
	case o.members != nil:
		return p.Collections.EncodingName(&o.members.contents)
	case o.Room == 0 && profile.TextOf(o.Text).Integer:
		return "int"
	case o.Room == 0 && p.Strings.Embeds(o.nameLen, int64(len(o.Text)), en.HasTTL()):
		return "embstr"
	}
	return "raw"
}

func (o *Object) size(e *Engine) profile.Size {
	ttl := o.deadline != Never
	switch {
	case o.members != nil:
		key, members := e.inCluster(e.profile.Strings.Key(o.nameLen, ttl)), o.members.size()
		return profile.Size{Used: key.Used + members.Used, Usage: key.Usage + members.Usage}
	case o.Room > 0:
		return e.inCluster(e.profile.Strings.Appended(o.nameLen, o.Room, ttl))
	}
	return e.stringSize(o.nameLen, profile.TextOf(o.Text), ttl)
}

func (o *Object) measure(e *Engine) { o.bytes = o.size(e).Used }

// SetString stores a string key with its real name and value. Room is as in Object.
func (db *DB) SetString(k Key, name, text string, room int64, deadline Millis) {
	db.putObject(k, Object{Name: name, Text: text, Room: room, nameLen: int64(len(name)), deadline: deadline})
}

func (db *DB) putObject(k Key, value Object) *Object {
	if !db.hasObjects {
		db.hasObjects = true
		db.prepareSides()
	}
	id, o := db.e.objects.take()
	*o = value
	o.id = id
	db.e.noteChange(o)
	o.measure(db.e)
	db.put(k, db.e.classes[k.class].object, o.deadline, o)
	return o
}

func (e *Engine) noteChange(o *Object) {
	e.changes++
	o.Version = e.changes
}

// CopyTo copies a key that has an Object, with its encoding and every deadline, to another key.
func (en Entry) CopyTo(db *DB, k Key, name string, keepDead bool) {
	o := en.Object()
	if o.members == nil {
		db.SetString(k, name, o.Text, o.Room, o.deadline)
		return
	}
	from := o.members
	members := slices.SortedFunc(from.All(), func(a, b Member) int { return cmp.Compare(a.text().Serial, b.text().Serial) })
	to := db.NewCollection(k, from.Kind(), name, int64(len(name)), o.deadline)
	to.Convert(from.Encoding())
	for _, m := range members {
		if keepDead || !m.Dead() {
			to.PutNamed(m.Text(), m.Deadline())
		}
	}
	to.Done()
}

// dropObject frees an Object whose key is going, and returns the bytes of its dead members.
func (db *DB) dropObject(o *Object, cause Cause) (deadBytes int64) {
	if c := o.members; c != nil {
		db.e.chargeFreeing(c, cause)
		deadBytes = c.drop(cause)
	}
	db.e.objects.give(o.id)
	*o = Object{}
	return deadBytes
}

// Above this many members, lazy freeing hands a collection to a background thread.
const lazyFreeMembers = 64

func (e *Engine) chargeFreeing(c *Collection, cause Cause) {
	lazy := e.config.LazyExpire
	switch cause {
	case Evicted:
		lazy = e.config.LazyEviction
	case Deleted:
		lazy = e.config.LazyUserDel
	case Overwritten:
		lazy = e.config.LazyServerDel
	case Unlinked, Dropped:
		lazy = true
	}
	if members := c.contents.Members; c.contents.Encoding == profile.Hashtable && (!lazy || members <= lazyFreeMembers) {
		took := time.Duration(members) * e.profile.Costs.FreeMember
		e.noteStall(took, FreeStall)
		e.spend(took * time.Duration(c.weight))
	}
}
