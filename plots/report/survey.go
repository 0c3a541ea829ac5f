package report

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/fit"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/model/survey/census"
	"github.com/ttlsim/ttlsim/model/survey/info"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/human"
)

// Survey reports on what an operator's files say.
func Survey(s *survey.Survey, f *fit.Fit) *Report {
	r := &Report{Title: plots.SurveySubtitle(s), Figures: plots.Survey(s), Assumptions: slices.Clone(s.Assumptions), Background: slices.Clone(Background[:2]), Scenario: f.Scenario}
	count := func(n int64) string { return human.Count(float64(n)) }
	bytes := func(n int64) string { return human.Bytes(float64(n)) }
	switch {
	case s.SavedAt > 0 && s.DeadUnknown:
		r.say("The dump has %s, %s with a TTL, in %s. Redis up to 4.0.9 leaves dead keys out of its dumps, so how many there were is unknown.",
			human.Plural(float64(s.Keys), "key"), count(s.KeysWithTTL), bytes(s.UsedMemory))
	case s.SavedAt > 0:
		r.sayDead(s)
	case s.Counted:
		r.say("The dump has %s, %s with a TTL, in %s. It does not say when it was saved, so the dead cannot be told.",
			human.Plural(float64(s.Keys), "key"), count(s.KeysWithTTL), bytes(s.UsedMemory))
	case s.Databases != nil:
		r.say("The server has %s, %s with a TTL. Only a dump can tell how many are dead.", human.Plural(float64(s.Keys), "key"), count(s.KeysWithTTL))
	default:
		r.say("These files show no keys. Add a dump to learn how much is dead.")
	}
	r.sayInfo(s)
	for _, claim := range f.Claims {
		r.Assumptions = append(r.Assumptions, claimText(claim, ""))
	}

	held := func(h census.Holding) []string {
		return []string{count(h.Keys), count(h.KeysWithTTL), count(h.DeadKeys), count(h.DeadMembers), bytes(h.Bytes), bytes(h.DeadBytes)}
	}
	columns := []string{"keys", "with a TTL", "dead keys", "dead members", "memory", "dead"}
	families := Table{Title: "By key family", Header: append([]string{"family", "db", "type"}, columns...)}
	for _, f := range s.Families[:min(len(s.Families), maxWorkloadRows)] {
		families.Rows = append(families.Rows, append([]string{f.Name, strconv.Itoa(f.DB), f.Type}, held(f.Holding)...))
	}
	dbs := Table{Title: "By database", Header: append([]string{"db"}, columns...)}
	for _, db := range s.Databases {
		dbs.Rows = append(dbs.Rows, append([]string{strconv.Itoa(db.DB)}, held(db.Holding)...))
	}
	if !s.Counted {
		dbs = dbs.without("dead keys", "0").without("memory", "0 B").without("dead", "0 B")
	}
	if s.DeadUnknown {
		families, dbs = families.without("dead keys", "0").without("dead", "0 B"), dbs.without("dead keys", "0").without("dead", "0 B")
	}
	upcoming := Table{Title: "When the rest lapses", Header: []string{"deadline", "keys", "members", "memory"}}
	for _, h := range s.Upcoming {
		if h.Bytes > 0 {
			upcoming.Rows = append(upcoming.Rows, []string{plots.HorizonName(h), count(h.Keys), count(h.Members), bytes(h.Bytes)})
		}
	}
	settings := Table{Title: "Settings that differ from the defaults"}
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		settings.Rows = append(settings.Rows, []string{name, s.Settings[name]})
	}
	r.Tables = slices.DeleteFunc([]Table{families.without("dead members", "0"), dbs.without("dead members", "0"), upcoming.without("members", "0"), settings},
		func(t Table) bool { return t.Rows == nil })
	if s.NotModelled != nil {
		r.Listings = []Listing{{"Settings that could matter and are not modelled", s.NotModelled}}
	}
	return r
}

func savedAt(s *survey.Survey) time.Time { return time.UnixMilli(int64(s.SavedAt)).UTC() }

func (r *Report) sayDead(s *survey.Survey) {
	members := ""
	if s.DeadMembers > 0 {
		members = " and " + human.Plural(float64(s.DeadMembers), "member")
	}
	r.say("%s of %s is dead (%s): %s of %s%s had passed their deadline when the dump was saved, at %s UTC.",
		human.Bytes(float64(s.DeadBytes)), human.Bytes(float64(s.UsedMemory)), human.Percent(float64(s.DeadBytes)/float64(s.UsedMemory)),
		human.Count(float64(s.DeadKeys)), human.Plural(float64(s.Keys), "key"), members, savedAt(s).Format(time.DateTime))
	if s.DeadBytes > 0 {
		worst := s.Families[0]
		r.say("%s of it is in %s, database %d.", human.Percent(float64(worst.DeadBytes)/float64(s.DeadBytes)), worst.Name, worst.DB)
	}
}

func (r *Report) sayInfo(s *survey.Survey) {
	var facts []string
	if used := s.Reported("used_memory"); used != nil {
		facts = append(facts, "used_memory at "+human.Bytes(*used))
	}
	if stale := s.Reported("expired_stale_perc"); stale != nil {
		facts = append(facts, "the expired fraction at about "+human.Percent(*stale/100))
	}
	if facts != nil {
		r.say("INFO puts %s.", human.List(facts))
	}
	if rates := s.Rates; rates != nil {
		r.say("Over %s, each second saw %s commands, %s reads, %s keys expired and %s evicted.", human.Seconds(rates.Seconds),
			human.Count(rates.Commands), human.Count(rates.Reads), human.Count(rates.Expired), human.Count(rates.Evicted))
	}
}

// SurveyCSV writes one row for each family.
func SurveyCSV(s *survey.Survey) func(io.Writer) error {
	rows := [][]string{strings.Fields("family type db keys keys_with_ttl dead_keys bytes dead_bytes members dead_members")}
	for _, f := range s.Families {
		row := []string{TextCell(f.Name), f.Type}
		for _, n := range []int64{int64(f.DB), f.Keys, f.KeysWithTTL, f.DeadKeys, f.Bytes, f.DeadBytes, f.Members, f.DeadMembers} {
			row = append(row, strconv.FormatInt(n, 10))
		}
		rows = append(rows, row)
	}
	return CSV(rows)
}

// SurveyJSON writes everything. What only a dump can tell is null without one.
func SurveyJSON(s *survey.Survey, f *fit.Fit, stamp Stamp) func(io.Writer) error {
	out := struct {
		Stamp
		Server  string     `json:"server"`
		Release string     `json:"release"`
		SavedAt *time.Time `json:"saved_at"`
		census.Holding
		DeadKeys       *int64            `json:"dead_keys"`
		DeadBytes      *int64            `json:"dead_bytes"`
		DeadRange      *[2]int64         `json:"dead_keys_range"`
		UsedMemory     *int64            `json:"used_memory"`
		ReportedMemory *float64          `json:"info_used_memory"`
		Rates          *info.Rates       `json:"rates_per_s"`
		Databases      []survey.Database `json:"databases"`
		Families       []survey.Family   `json:"families"`
		Upcoming       []census.Horizon  `json:"upcoming"`
		Settings       map[string]string `json:"settings"`
		NotModelled    []string          `json:"settings_not_modelled"`
		Assumptions    []string          `json:"assumptions"`
		Provenance     []model.Claim     `json:"provenance"`
	}{
		Stamp: stamp, Server: s.Server.Profile.Name, Release: s.Release, Holding: s.Holding, ReportedMemory: s.Reported("used_memory"), Provenance: f.Claims, Rates: s.Rates,
		Databases: s.Databases, Families: s.Families, Upcoming: s.Upcoming, Settings: s.Settings, NotModelled: s.NotModelled, Assumptions: s.Assumptions,
	}
	for _, claim := range f.Claims {
		if claim.Basis >= model.Assumed {
			out.Assumptions = append(slices.Clip(out.Assumptions), claimText(claim, ""))
		}
	}
	if s.Counted {
		out.UsedMemory = &s.UsedMemory
	}
	if s.Counted && (!s.DeadUnknown || s.KeysWithTTL == 0 && s.SavedAt == 0) {
		out.DeadRange, out.DeadKeys, out.DeadBytes = &s.DeadRange, &s.DeadKeys, &s.DeadBytes
	}
	if s.SavedAt > 0 {
		out.SavedAt = new(savedAt(s))
	}
	return JSON(out)
}
