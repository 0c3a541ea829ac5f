package survey

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// A Holding is some keys and the memory that they take, without the tables that list them.
type Holding struct {
	Keys        int64 `json:"keys"`
	KeysWithTTL int64 `json:"keys_with_ttl"`
	DeadKeys    int64 `json:"dead_keys"`
	Bytes       int64 `json:"bytes"`
	DeadBytes   int64 `json:"dead_bytes"` // of dead keys and dead members
	Members     int64 `json:"members"`
	DeadMembers int64 `json:"dead_members"`
}

func (h *Holding) add(o Holding) {
	h.Keys, h.KeysWithTTL, h.DeadKeys = h.Keys+o.Keys, h.KeysWithTTL+o.KeysWithTTL, h.DeadKeys+o.DeadKeys
	h.Bytes, h.DeadBytes = h.Bytes+o.Bytes, h.DeadBytes+o.DeadBytes
	h.Members, h.DeadMembers = h.Members+o.Members, h.DeadMembers+o.DeadMembers
}

// shareOf returns h's largest share of the keys, the bytes or the dead bytes.
func (h Holding) shareOf(whole Holding) float64 {
	share := func(part, of int64) float64 { return float64(part) / float64(max(of, 1)) }
	return max(share(h.Keys, whole.Keys), share(h.Bytes, whole.Bytes), share(h.DeadBytes, whole.DeadBytes))
}

// A groupKey tells apart the keys of one prefix that may live different lives.
type groupKey struct {
	db                uint16
	typ               rdb.Type
	ttl, timedMembers bool
	sizeBand          uint8
	_                 [2]byte // eight bytes hash faster
}

// A tally is what is known of a group.
type tally struct {
	Holding
	nameBytes, integers, smallIntegers int64
	sizes                              histogram // of values
	left, age                          histogram // milliseconds to or since the deadline

	memberNameBytes, memberValueBytes int64
	memberLeft                        histogram
}

func (t *tally) merge(o *tally) {
	t.add(o.Holding)
	t.nameBytes, t.integers, t.smallIntegers = t.nameBytes+o.nameBytes, t.integers+o.integers, t.smallIntegers+o.smallIntegers
	t.memberNameBytes, t.memberValueBytes = t.memberNameBytes+o.memberNameBytes, t.memberValueBytes+o.memberValueBytes
	t.sizes.merge(o.sizes)
	t.left.merge(o.left)
	t.age.merge(o.age)
	t.memberLeft.merge(o.memberLeft)
}

// A Horizon is what lapses within some time of the dump, and after the horizon before.
type Horizon struct {
	WithinSeconds float64 `json:"within_s"`
	Keys          int64   `json:"keys"`
	Members       int64   `json:"members"`
	Bytes         int64   `json:"bytes"`
}

var horizons = [...]time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, model.Day, 7 * model.Day, 30 * model.Day, model.MaxTTL}

// A census tallies a dump's keys as they stream past.
type census struct {
	begin    func(rdb.Header) (*profile.Sizer, engine.Millis, error)
	sizer    *profile.Sizer
	now      engine.Millis // 0 if it is not known
	tree     tree
	upcoming [len(horizons)]Horizon
	members  memberTally // of the key in hand
}

type memberTally struct {
	group       *tally // once one has a TTL
	contents    profile.Contents
	list        profile.ListLayout
	first, last engine.Millis

	nameBytes, valueBytes, dead, deadBytes, soonerBytes int64
}

func (c *census) Begin(h rdb.Header) (err error) {
	c.sizer, c.now, err = c.begin(h)
	return err
}

// timeLeft returns milliseconds, which are negative for the dead.
func (c *census) timeLeft(deadline engine.Millis) int64 {
	if c.now == 0 {
		return assumedTTL.Milliseconds()
	}
	return min(int64(deadline-c.now), model.MaxTTL.Milliseconds())
}

const assumedTTL = model.Day

func (c *census) horizon(left int64) *Horizon {
	i := 0
	for left > horizons[i].Milliseconds() {
		i++
	}
	return &c.upcoming[i]
}

func (c *census) Member(k *rdb.Key, m *rdb.Member) {
	t, layout, timed := &c.members, &c.sizer.Collections, m.Deadline != engine.Never
	kind := k.Type.Kind()
	if kind == profile.List {
		c.sizer.Push(&t.list, m.Value)
		return
	}
	size := layout.Member(kind, m.NameText(), m.Value)
	t.contents.Kind, t.contents.Encoding = kind, layout.Nearest(kind, k.Encoding)
	t.contents.Count(&size, timed, 1)
	t.nameBytes, t.valueBytes = t.nameBytes+int64(len(m.Name)), t.valueBytes+m.Value.Len
	if !timed {
		return
	}
	t.first, t.last = min(cmp.Or(t.first, m.Deadline), m.Deadline), max(t.last, m.Deadline)
	left, bytes := c.timeLeft(m.Deadline), t.contents.Share(&size, true)
	if left < 0 {
		t.dead, t.deadBytes = t.dead+1, t.deadBytes+bytes
	} else if m.Deadline < k.Deadline {
		h := c.horizon(left)
		h.Members, h.Bytes, t.soonerBytes = h.Members+1, h.Bytes+bytes, t.soonerBytes+bytes
	}
	if c.timeLeft(k.Deadline) >= 0 {
		if t.group == nil {
			t.group = c.tree.find(k.Name).group(groupKey{db: uint16(k.DB), typ: k.Type, ttl: k.Deadline != engine.Never, timedMembers: true})
		}
		t.group.memberLeft.add(max(left, 0))
	}
}

func (c *census) Key(k *rdb.Key) {
	members, nameLen, ttl := &c.members, int64(len(k.Name)), k.Deadline != engine.Never
	size, bytes := k.Value.Len, int64(0)
	switch k.Type.Kind() {
	case profile.String:
		bytes = c.sizer.StringKey(nameLen, k.Value, ttl).Used
	case profile.List:
		size = c.sizer.ListSize(&members.list).Used
	case profile.Stream:
		stream := profile.StreamLayout{Readers: k.Readers}
		for _, n := range k.Nodes {
			c.sizer.AddNode(&stream, 0, n)
		}
		size = c.sizer.StreamSize(&stream).Used
	default:
		size = c.sizer.SettledSize(&members.contents, int64(members.last-members.first)).Used
	}
	if bytes == 0 {
		bytes = c.sizer.Key(nameLen, ttl).Used + size
	}
	g := members.group
	if g == nil {
		g = c.tree.find(k.Name).group(groupKey{db: uint16(k.DB), typ: k.Type, ttl: ttl, sizeBand: uint8(bits.Len64(uint64(size)>>5) / 2)})
	}
	held := Holding{Keys: 1, Bytes: bytes, Members: members.contents.Members, DeadMembers: members.dead, DeadBytes: members.deadBytes}
	if left := c.timeLeft(k.Deadline); ttl && left < 0 {
		held.KeysWithTTL, held.DeadKeys, held.DeadBytes = 1, 1, bytes
		g.age.add(-left)
	} else if ttl {
		h := c.horizon(left)
		held.KeysWithTTL, h.Keys, h.Bytes = 1, h.Keys+1, h.Bytes+bytes-members.deadBytes-members.soonerBytes
		g.left.add(left)
	}
	g.add(held)
	g.sizes.add(size)
	g.nameBytes, g.memberNameBytes, g.memberValueBytes = g.nameBytes+nameLen, g.memberNameBytes+members.nameBytes, g.memberValueBytes+members.valueBytes
	if k.Value.Integer {
		if g.integers++; uint64(k.Value.Number) < 10_000 {
			g.smallIntegers++
		}
	}
	*members = memberTally{}
}
