package sim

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

type loader struct {
	*client
	shift   engine.Millis
	members *engine.Collection // of the key in hand
	filler  string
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

func (l *loader) Member(k *rdb.Key, m *rdb.Member) {
	if l.members == nil {
		hash := xxhash.Sum64(k.Name)
		if !sampled(hash, l.stride) {
			return
		}
		kind, _ := k.Type.Kind()
		l.members = l.e.DB(k.DB).NewCollection(l.e.Hashed(l.class, hash), kind, string(k.Name), int64(len(k.Name)), l.shifted(k.Deadline))
		l.members.Convert(l.e.Profile().Collections.Nearest(kind, k.Encoding))
	}
	l.members.PutNamed(engine.MemberText{Name: string(m.Name), Value: l.text(m.Value), Score: m.Score}, l.shifted(m.Deadline))
}

func (l *loader) Key(k *rdb.Key) {
	if l.members != nil {
		l.members.Done()
		l.members = nil
	}
	hash, value := xxhash.Sum64(k.Name), k.Value
	if kind, known := k.Type.Kind(); known && kind != profile.String || !sampled(hash, l.stride) {
		return
	} else if !known {
		value = profile.Text{Len: k.OpaqueBytes(l.e.Profile()) * 15 / 16} // a string of about its size, once rounded up
	}
	db, key := l.e.DB(k.DB), l.e.Hashed(l.class, hash)
	if l.Replay.Commands() { // which need real names
		db.SetString(key, string(k.Name), l.text(value), 0, l.shifted(k.Deadline))
	} else {
		db.Set(key, l.e.StringShape(l.class, int64(len(k.Name)), value), l.shifted(k.Deadline))
	}
}
