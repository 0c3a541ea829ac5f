package play

import (
	"context"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// loadDump stores the keys of the workload's dump, dead ones too, as they stood when it was saved.
func (c *client) loadDump(ctx context.Context) error {
	dump := c.Replay.Dump
	if dump == nil {
		return nil
	}
	_, err := rdb.ReadFile(ctx, dump.File, &loader{client: c, shift: engine.MillisAt(c.p.zero) - dump.SavedAt})
	return err
}

// A batch is a value that is being filled.
type batch interface{ Done() }

type loader struct {
	*client
	shift  engine.Millis
	value  batch // of the key in hand, once it has a member
	filler string
}

func (l *loader) Begin(rdb.Header) error { return nil }

func (l *loader) shifted(deadline engine.Millis) engine.Millis {
	if deadline > engine.Never/2 {
		return deadline
	}
	return max(deadline+l.shift, 0)
}

// text returns something that takes the same memory as a value. Texts share their bytes.
func (l *loader) text(value profile.Text) string {
	if value.Integer {
		return strconv.FormatInt(value.Number, 10)
	}
	if length := int(min(value.Len, model.MaxValueBytes)); length > len(l.filler) {
		l.filler = strings.Repeat("x", min(2*length, model.MaxValueBytes))
	}
	return l.filler[:min(value.Len, model.MaxValueBytes)]
}

// create stores an empty value for a key, unless a scaled run leaves the key out.
func (l *loader) create(k *rdb.Key) batch {
	hash, kind := xxhash.Sum64(k.Name), k.Type.Kind()
	if !sampled(hash, l.stride) {
		return nil
	}
	db, key, label, deadline := l.e.DB(k.DB), l.e.Hashed(l.class, hash), engine.Label{Name: string(k.Name)}, l.shifted(k.Deadline)
	switch kind {
	case profile.List:
		return db.NewList(key, label, deadline)
	case profile.Stream:
		stream := db.NewStream(key, label, deadline)
		stream.Load(k.Nodes, k.Readers)
		return stream
	case profile.SortedSet:
		set := db.NewSortedSet(key, label, deadline)
		set.Convert(k.Encoding)
		return set
	}
	members := db.NewCollection(key, kind, label, deadline)
	members.Convert(l.e.Profile().Collections.Nearest(kind, k.Encoding))
	return members
}

func (l *loader) Member(k *rdb.Key, m *rdb.Member) {
	if l.value == nil {
		l.value = l.create(k)
	}
	switch v := l.value.(type) {
	case *engine.List:
		v.Push(m.Value)
	case *engine.SortedSet:
		v.PutNamed(string(m.Name), m.Score)
	case *engine.Collection:
		v.PutNamed(engine.MemberText{Name: string(m.Name), Value: l.text(m.Value)}, l.shifted(m.Deadline))
	}
}

func (l *loader) Key(k *rdb.Key) {
	if k.Type.Kind() == profile.Stream {
		l.value = l.create(k)
	}
	if l.value != nil {
		l.value.Done()
		l.value = nil
	}
	hash := xxhash.Sum64(k.Name)
	if k.Type.Kind() != profile.String || !sampled(hash, l.stride) {
		return
	}
	db, key := l.e.DB(k.DB), l.e.Hashed(l.class, hash)
	if l.Replay.Commands() { // which need real names
		db.SetString(key, string(k.Name), l.text(k.Value), 0, l.shifted(k.Deadline))
	} else {
		db.Set(key, l.e.StringShape(l.class, int64(len(k.Name)), k.Value), l.shifted(k.Deadline))
	}
}
