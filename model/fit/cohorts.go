package fit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/survey/census"
)

// A cohort is the keys of one family that live alike. Rates are per second.
type cohort struct {
	census.Part
	name    string
	slices  []*slice      // the largest first
	earlier *census.Tally // the same keys in an earlier dump; nil without one
	life    lifetimes
	members lifetimes

	rate  float64     // of new keys, less those deleted
	noise float64     // its standard error
	basis model.Basis // of that
	doubt []float64   // other rates that the files allow as well

	habit        habit
	touches      float64 // the renewals, rewrites or deletions of its habit
	fills        bool    // a key is written when a read misses it
	reads        float64
	pool, zipf   float64 // of the keys that requests pick among; no pool means that each write makes one
	memberWrites float64
}

// A habit is what an application does with keys once it has written them.
type habit uint8

const (
	leaves   habit = iota
	renews         // each visitor's, until they go
	deletes        // some, before they lapse
	rewrites       // the same ones, again and again
)

// A slice is a cohort's keys of one form and size: one workload of the scenario.
type slice struct {
	*census.Tally
	name    string
	form    census.Form
	big     bool
	stretch float64 // multiplies its sizes
	wanted  float64 // bytes for each key
	bytes   float64 // that each takes in the scenario
}

func (c *cohort) kind() profile.Kind { return c.Type.Kind() }

func (c *cohort) bytesEach() float64 { return float64(c.FreshBytes) / float64(c.Keys) }

func (c *cohort) share(s *slice) float64 { return float64(s.Keys) / float64(c.Keys) }

// alike reports whether two parts are of one family, type and kind of life.
func alike(a, b census.Part) bool {
	return a.Family == b.Family && a.DB == b.DB && a.Type == b.Type && a.TTL == b.TTL && a.TimedMembers == b.TimedMembers
}

// livesLike reports whether two tallies' deadlines could be of one kind of key.
func livesLike(a, b *census.Tally) bool {
	const few, apart = 30, 0.35
	if min(a.KeysWithTTL, b.KeysWithTTL) < few {
		return true
	}
	if math.Abs(float64(a.DeadKeys)/float64(a.Keys)-float64(b.DeadKeys)/float64(b.Keys)) > apart {
		return false
	}
	return min(a.Live(), b.Live()) < few || a.Left.Sorted().Distance(b.Left.Sorted().CDF()) < apart
}

func sum(parts []census.Part) census.Part {
	whole := parts[0]
	whole.Tally = new(census.Tally)
	for _, p := range parts {
		whole.Merge(p.Tally)
	}
	return whole
}

const (
	maxCohorts = 50
	maxMinor   = 200
	minorShare = 0.002
)

// gatherCohorts joins the survey's parts, except where keys of different sizes have different TTLs.
func (f *fitter) gatherCohorts() {
	var groups [][]census.Part
	for _, p := range f.Parts {
		if p.TimedMembers && !f.Server.Profile.Members.HashTTL {
			p.TimedMembers = false
		}
		if n := len(groups) - 1; n >= 0 && alike(groups[n][0], p) && livesLike(sum(groups[n]).Tally, p.Tally) {
			groups[n] = append(groups[n], p)
		} else {
			groups = append(groups, []census.Part{p})
		}
	}
	if f.Source.Profile.Members.HashTTL && !f.Server.Profile.Members.HashTTL && slices.ContainsFunc(f.Parts, func(p census.Part) bool { return p.TimedMembers }) {
		f.claim(model.Claim{Of: "field TTLs", Basis: model.Assumed}, "%s has no TTLs on hash fields, so the scenario leaves them out.", f.Server.Profile.Name)
	}
	for _, parts := range f.joinMinor(groups) {
		c := &cohort{Part: sum(parts), basis: model.Inferred}
		c.slices = cutSlices(parts, c.Tally)
		if c.life = readLifetimes(c.Left.Sorted()); c.TimedMembers {
			c.members = readLifetimes(c.MemberLeft.Sorted())
		}
		f.cohorts = append(f.cohorts, c)
	}
	f.matchEarlier()
	f.nameCohorts()
}

// joinMinor puts the groups in order of size, and joins those too small to matter by database and type.
func (f *fitter) joinMinor(groups [][]census.Part) (kept [][]census.Part) {
	share := func(parts []census.Part) (share float64) {
		for _, p := range parts {
			share += p.ShareOf(f.Holding)
		}
		return share
	}
	slices.SortStableFunc(groups, func(a, b []census.Part) int { return cmp.Compare(share(b), share(a)) })
	joined := map[census.Group]int{}
	for rank, parts := range groups {
		key := census.Group{DB: parts[0].DB, Type: parts[0].Type, TTL: parts[0].TTL}
		switch at, seen := joined[key]; {
		case share(parts) > minorShare && rank < maxCohorts:
			kept = append(kept, parts)
		case seen:
			kept[at] = append(kept[at], parts...)
			kept[at][0].Family, kept[at][0].TimedMembers = "*", false
		case len(joined) < maxMinor:
			joined[key], kept = len(kept), append(kept, parts)
		}
	}
	return kept
}

// cutSlices keeps apart the forms that matter, which another release may encode differently, and
// the few big keys, which a mean would hide.
func cutSlices(parts []census.Part, whole *census.Tally) (all []*slice) {
	const matters, fewKeys, timesLarger = 0.02, 1000, 8
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b census.Part) int { return cmp.Compare(b.SizeBand, a.SizeBand) })
	byForm, bigKeys, restBytes := map[census.Form]*slice{}, int64(0), whole.FreshBytes
	for i, p := range parts {
		rest := whole.Keys - bigKeys - p.Keys
		if i == len(all) && rest > 0 && bigKeys+p.Keys <= min(max(1, whole.Keys/100), fewKeys) && float64(p.FreshBytes) > matters*float64(whole.FreshBytes) &&
			p.FreshBytes/p.Keys > timesLarger*((restBytes-p.FreshBytes)/rest) {
			all, bigKeys, restBytes = append(all, &slice{Tally: p.Tally, form: p.Form, big: true}), bigKeys+p.Keys, restBytes-p.FreshBytes
			continue
		}
		if byForm[p.Form] == nil {
			byForm[p.Form] = &slice{Tally: new(census.Tally), form: p.Form}
		}
		byForm[p.Form].Merge(p.Tally)
	}
	forms := slices.SortedFunc(maps.Values(byForm), func(a, b *slice) int { return cmp.Or(cmp.Compare(b.Keys, a.Keys), cmp.Compare(a.form, b.form)) })
	for _, s := range forms[1:] {
		if s.ShareOf(whole.Holding) > matters {
			all = append(all, s)
		} else {
			forms[0].Merge(s.Tally)
		}
	}
	all = append(forms[:1:1], all...)
	for _, s := range all {
		s.stretch, s.wanted = 1, float64(s.FreshBytes)/float64(s.Keys)
		s.bytes = s.wanted
	}
	return all
}

// matchEarlier gives each cohort its keys in the earlier dump.
func (f *fitter) matchEarlier() {
	if f.EarlierSeconds == 0 {
		return
	}
	for _, c := range f.cohorts {
		c.earlier = new(census.Tally)
	}
	for _, p := range f.Earlier {
		var best *cohort
		away := func(c *cohort) float64 {
			return math.Abs(math.Log(c.bytesEach() * float64(p.Keys) / float64(p.FreshBytes)))
		}
		for _, family := range []string{p.Family, "*"} {
			p.Family = family
			for _, c := range f.cohorts {
				if alike(c.Part, p) && (best == nil || best.Family == family && away(c) < away(best)) {
					best = c
				}
			}
		}
		if best != nil {
			best.earlier.Merge(p.Tally)
		}
	}
}

var notInAWord = regexp.MustCompile(`[^a-z0-9]+`)

func wordsOf(family string) []string {
	words := strings.Fields(notInAWord.ReplaceAllString(strings.ToLower(family), " "))
	switch {
	case len(words) == 0 || words[0] == "null":
		return []string{"other"}
	case words[0][0] <= '9':
		words[0] = "family-" + words[0]
	}
	return words
}

// nameCohorts calls each by its family's first word, or by more where that would not tell it apart.
func (f *fitter) nameCohorts() {
	taken := map[string]bool{absent: true}
	unique := func(choices ...string) string {
		for n := 2; ; n++ {
			for _, name := range append(choices, fmt.Sprint(choices[len(choices)-1], "-", n)) {
				if !taken[name] {
					taken[name] = true
					return name
				}
			}
		}
	}
	for _, c := range f.cohorts {
		words := wordsOf(c.Family)
		name := words[0]
		if slices.ContainsFunc(f.cohorts, func(other *cohort) bool { return other.Family != c.Family && wordsOf(other.Family)[0] == name }) {
			name = strings.Join(words, "-")
		}
		name = name[:min(len(name), 40)]
		if c.TTL {
			c.name = unique(name)
		} else {
			c.name = unique(name, name+"-no-ttl")
		}
	}
	for _, c := range f.cohorts {
		c.slices[0].name = c.name
		for _, s := range c.slices[1:] {
			suffix := [...]string{census.Short: "-short", census.Integers: "-integers", census.Long: "-long"}[s.form]
			if s.big {
				suffix = "-big"
			}
			s.name = unique(c.name + suffix)
		}
	}
}
