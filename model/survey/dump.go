package survey

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
)

const maxFamilies = 20

func (s *Survey) readDump(name string, from io.Reader, o Options) error {
	c := &census{begin: func(h rdb.Header) (*profile.Sizer, engine.Millis, error) {
		err := s.describeServer(o, h)
		s.Counted, s.SavedAt = true, cmp.Or(o.At, h.SavedAt)
		return &s.sizer, s.SavedAt, err
	}}
	header, err := rdb.Read(name, from, c)
	if err != nil {
		return err
	}
	for _, note := range header.Notes() {
		s.assume("%s.", sentence(note))
	}
	c.tree.prune(maxFamilies)
	parts := partsOf(&c.tree)
	s.addUp(parts)
	if err := s.describeServer(o, header); err != nil { // now with its databases and slots
		return err
	}
	s.UsedMemory = s.Bytes + s.overhead()
	for i, h := range c.upcoming {
		if h.WithinSeconds = horizons[i].Seconds(); s.SavedAt > 0 {
			s.Upcoming = append(s.Upcoming, h)
		}
	}
	s.noteLimits(parts)
	s.fitWorkloads(parts)
	return nil
}

// A part is keys of one family that live alike.
type part struct {
	family string
	groupKey
	*tally
}

// partsOf joins each family's size bands, except where keys of different sizes have different TTLs.
func partsOf(t *tree) (parts []part) {
	order := func(k groupKey) string {
		return fmt.Sprintf("%04d %d %t %t %02d", k.db, k.typ, k.ttl, k.timedMembers, k.sizeBand)
	}
	for _, p := range t.root.all() {
		for _, key := range slices.SortedFunc(maps.Keys(p.groups), func(a, b groupKey) int { return cmp.Compare(order(a), order(b)) }) {
			next := part{p.name() + "*", key, p.groups[key]}
			next.sizeBand = 0
			if n := len(parts) - 1; n >= 0 && parts[n].family == next.family && parts[n].groupKey == next.groupKey && parts[n].livesLike(next.tally) {
				parts[n].merge(next.tally)
			} else {
				parts = append(parts, next)
			}
		}
	}
	return parts
}

func (t *tally) livesLike(other *tally) bool {
	const few, apart = 30, 0.35
	if min(t.KeysWithTTL, other.KeysWithTTL) < few {
		return true
	}
	if math.Abs(float64(t.DeadKeys)/float64(t.Keys)-float64(other.DeadKeys)/float64(other.Keys)) > apart {
		return false
	}
	return min(t.Keys-t.DeadKeys, other.Keys-other.DeadKeys) < few || t.left.sorted().distance(other.left.sorted().cdf()) < apart
}

func (s *Survey) addUp(parts []part) {
	dbs, families := map[int]Holding{}, map[Family]Holding{}
	for _, p := range parts {
		family := Family{p.family, p.typ.String(), Database{DB: int(p.db)}}
		inDB, inFamily := dbs[family.DB], families[family]
		for _, h := range []*Holding{&s.Holding, &inDB, &inFamily} {
			h.add(p.Holding)
		}
		dbs[family.DB], families[family] = inDB, inFamily
	}
	for _, db := range slices.Sorted(maps.Keys(dbs)) {
		s.Databases = append(s.Databases, Database{db, dbs[db]})
	}
	for family, held := range families {
		family.Holding = held
		s.Families = append(s.Families, family)
	}
	slices.SortFunc(s.Families, func(a, b Family) int {
		return cmp.Or(cmp.Compare(b.DeadBytes, a.DeadBytes), cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.DB, b.DB), cmp.Compare(a.Name+a.Type, b.Name+b.Type))
	})
}

func (s *Survey) noteLimits(parts []part) {
	if s.SavedAt == 0 && s.KeysWithTTL > 0 {
		s.assume("The dump does not say when it was saved, so no key is judged dead and each TTL is taken as %s. --at gives the time.", model.FormatDuration(assumedTTL))
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.typ >= rdb.Array }) {
		s.assume("Arrays and module values are counted at their size in the dump, which is less than they take in memory.")
	}
	if slices.ContainsFunc(s.Families, func(f Family) bool { return strings.Contains(f.Name, "#") }) {
		s.assume("In a family's name, #1 stands for a word that might be private.")
	}
	if r := s.ReportedMemory; r != nil && math.Abs(*r/float64(s.UsedMemory)-1) > 0.03 {
		s.assume("INFO's used_memory is over 3%% from that of the keys. It may be of another moment, or hold buffers, scripts or tables that have not shrunk.")
	}
	if s.Server.Source.Get("allocator") == "" && s.latest().texts["mem_allocator"] == "" {
		s.assume("Sizes are those of the bundled jemalloc. For Debian's and Ubuntu's packages, add --set allocator=system.")
	}
}
