package census

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/model/survey/histogram"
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

// Add adds another's keys.
func (h *Holding) Add(o Holding) {
	h.Keys, h.KeysWithTTL, h.DeadKeys = h.Keys+o.Keys, h.KeysWithTTL+o.KeysWithTTL, h.DeadKeys+o.DeadKeys
	h.Bytes, h.DeadBytes = h.Bytes+o.Bytes, h.DeadBytes+o.DeadBytes
	h.Members, h.DeadMembers = h.Members+o.Members, h.DeadMembers+o.DeadMembers
}

// ShareOf returns h's largest share of the keys, the bytes or the dead bytes.
func (h Holding) ShareOf(whole Holding) float64 {
	share := func(part, of int64) float64 { return float64(part) / float64(max(of, 1)) }
	return max(share(h.Keys, whole.Keys), share(h.Bytes, whole.Bytes), share(h.DeadBytes, whole.DeadBytes))
}

// A Group tells apart the keys of one family that may live different lives, or be laid out differently.
type Group struct {
	DB                uint16
	Type              rdb.Type
	TTL, TimedMembers bool
	Form              Form
	SizeBand          uint8 // each is four times as large as the last
	Dump              uint8 // which they are of, in the order read
}

// Form is what, beside its length, decides a collection's encoding on any release.
type Form uint8

const (
	Short    Form = iota // every name and value fits a listpack
	Integers             // a set of them
	Long
)

// A Tally is what is known of a group. Times are in milliseconds.
type Tally struct {
	Holding
	// StoredBytes is their memory on the server that saved them. FreshBytes is on the one that is
	// asked about, once it has loaded them. Holding has the first, unless those two differ.
	StoredBytes, FreshBytes int64
	NameBytes               int64

	Left, Age  histogram.Histogram // to or since the deadline
	Idle, Uses histogram.Histogram // where the dump has them

	// Values is of strings, of hashes' fields, or of lists' and streams' elements.
	Values, Names Texts
	Lengths       histogram.Histogram
	MemberLeft    histogram.Histogram
	Score         float64 // of any one member
}

// Texts is the lengths of some values or names, and the magnitudes of those that are integers.
type Texts struct{ Lengths, Integers histogram.Histogram }

func (t *Texts) add(text profile.Text, times float64) {
	if t.Lengths.Add(text.Len, times); text.Integer {
		t.Integers.Add(max(text.Number, ^text.Number), times)
	}
}

func (t *Tally) histograms() []*histogram.Histogram {
	return []*histogram.Histogram{&t.Left, &t.Age, &t.Idle, &t.Uses, &t.Values.Lengths, &t.Values.Integers, &t.Names.Lengths, &t.Names.Integers, &t.Lengths, &t.MemberLeft}
}

// Merge adds another's keys.
func (t *Tally) Merge(o *Tally) {
	if t.Add(o.Holding); 2*o.Keys > t.Keys {
		t.Score = o.Score
	}
	t.StoredBytes, t.FreshBytes, t.NameBytes = t.StoredBytes+o.StoredBytes, t.FreshBytes+o.FreshBytes, t.NameBytes+o.NameBytes
	for i, h := range o.histograms() {
		t.histograms()[i].Merge(*h)
	}
}

// Live returns how many keys are not past their deadline.
func (t *Tally) Live() int64 { return t.Keys - t.DeadKeys }

// Advance makes it as if the keys had been counted that much later, and returns what lapsed meanwhile.
func (t *Tally) Advance(millis int64) (lapsed Holding) {
	var keys, members histogram.Histogram
	t.Age, _ = t.Age.Shift(millis)
	t.Left, keys = t.Left.Shift(-millis)
	t.Age.Merge(keys)
	t.MemberLeft, members = t.MemberLeft.Shift(-millis)
	if n := members.Sorted().Total().Count; n > 0 {
		t.MemberLeft.Add(0, n)
	}
	lapsed.DeadKeys, lapsed.DeadMembers = int64(keys.Sorted().Total().Count), int64(members.Sorted().Total().Count)-t.DeadMembers
	lapsed.DeadMembers = max(lapsed.DeadMembers, 0)
	lapsed.DeadBytes = min(t.Bytes/t.Keys*lapsed.DeadKeys+t.Bytes/max(t.Members, 1)*lapsed.DeadMembers, t.Bytes-t.DeadBytes)
	t.Add(lapsed)
	return lapsed
}

// A Part is one group of one family.
type Part struct {
	Family string // what may be shown of how their names start
	Group
	*Tally
}

// A Horizon is what lapses within some time of the dump, and after the horizon before.
type Horizon struct {
	WithinSeconds float64 `json:"within_s"`
	Keys          int64   `json:"keys"`
	Members       int64   `json:"members"`
	Bytes         int64   `json:"bytes"`
}

var horizons = [...]time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, model.Day, 7 * model.Day, 30 * model.Day, model.MaxTTL}
