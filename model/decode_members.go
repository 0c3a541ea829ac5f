package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

func (w *Workload) readMembers(e entry) {
	lengths := e.spread(func(e entry) float64 { return float64(e.count(0, maxMembers)) })
	w.Members = int64(math.Ceil(dist.MeanUpTo(lengths, maxMembers)))
	if _, fixed := lengths.(dist.Fixed); !fixed {
		w.Lengths = lengths
	}
}

func (w *Workload) readMember(e entry) {
	switch typical := e.Get("integer"); {
	case typical != nil && len(e.Fields) == 1:
		w.Member, w.FirstMember = patternOf("{n}"), e.child("integer", typical).count(0, 1<<53)
	case e.Kind == yaml.MappingNode && e.Get("n") == nil:
		w.MemberSizes = e.size()
	default:
		w.Member = e.pattern()
	}
}

func (w *Workload) readScore(e entry) {
	if strings.EqualFold(e.scalar(), "time") {
		return
	}
	score, err := strconv.ParseFloat(e.Text, 64)
	if w.Score = &score; err != nil || math.IsNaN(score) {
		e.fail("write time, or a typical score such as 1500 or 12.75")
	}
}

// sizeMembers settles which field gives the size of a member that has only one part: a sorted
// set's has no value, and a list's or a stream's no name. Either field may give it.
func sizeMembers(e entry, w *Workload) {
	named, unused := e.Get("member") != nil, ""
	switch {
	case w.Type == profile.Hash || w.Type == profile.Set:
	case e.Get("value") == nil:
		w.NamedElements = true
	case w.Type != profile.SortedSet && named:
		unused = "member"
	case named:
		unused = "value"
	case w.Type == profile.SortedSet && w.IntegerValue != nil:
		w.Member = patternOf("{n}")
	case w.Type == profile.SortedSet:
		w.MemberSizes = w.Value
	}
	if unused != "" {
		e.d.notes = append(e.d.notes, fmt.Sprintf("a member of a %s has one size, so the %s of %s has no effect", w.Type, unused, w.Name))
	}
}

func (s *Scenario) checkMembers(e entry, w *Workload) {
	if w.Type == profile.String {
		for _, f := range e.Fields {
			if name := yamldoc.Plain(f.Name); strings.Contains(name, "member") || name == "side-index" || name == "score" {
				e.failField(name, "strings have no members; add a type: hash, set, zset, list or stream")
			}
		}
		return
	}
	switch {
	case e.Get("value") != nil && w.Type == profile.Set:
		e.failField("value", `set members have no value; give their size with "member"`)
	case w.Score != nil && w.Type != profile.SortedSet:
		e.failField("score", "only a zset has scores")
	case w.HasMemberTTL() && w.Type != profile.Hash && w.Type != profile.Set:
		e.failField("member-ttl", `no server has TTLs on the members of a %s; use "ttl" for the key, or "max-members"`, w.Type)
	case w.MaxMembers > 0 && (w.Type == profile.Hash || w.Type == profile.Set):
		e.failField("max-members", `a %s has no oldest member to drop; "member-pool" bounds its length`, w.Type)
	case w.MemberPool > 0 && !w.Type.Keyed():
		e.failField("member-pool", `every write to a %s adds a member; "max-members" bounds its length`, w.Type)
	case w.Members == 0 && (w.Preload > 0 || w.Writes > 0 || w.Fill):
		e.fail(`add "members", the number written to each new %s`, w.Type)
	case w.SideIndex == 0 && w.HasMemberTTL() && !s.Profile.Members.Expire(w.Type):
		able := slices.DeleteFunc(profile.All(), func(p profile.Profile) bool { return !p.Members.Expire(w.Type) })
		e.failField("member-ttl", "%s has no TTLs on %s members; use server %s, or add side-index: {cleanup: 1s}", s.Profile.Name, w.Type, able[0].Name)
	case w.SideIndex > 0 && !w.HasMemberTTL():
		e.failField("side-index", `add "member-ttl", the deadlines that it tracks`)
	}
}
