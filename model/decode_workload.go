package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model/dist"
)

const (
	maxNameLen  = 64
	maxKeyBytes = 1 << 20
	maxMembers  = 1_000_000_000
)

func workloadFieldNames() []string { return new(Scenario).workloadReaders(new(Workload)).names() }

func (s *Scenario) workloadReaders(w *Workload) readers {
	return readers{
		"name":    func(e entry) { w.Name = e.scalar() },
		"db":      func(e entry) { w.DB = s.readDB(e) },
		"type":    func(e entry) { w.Type = profile.Kind(e.choice(profile.Kinds)) },
		"key":     func(e entry) { w.Key = e.pattern() },
		"value":   w.readValue,
		"ttl":     func(e entry) { w.TTL = e.ttl() },
		"jitter":  func(e entry) { w.Jitter = e.duration(0, MaxDuration) },
		"align":   w.readAlign,
		"preload": func(e entry) { w.Preload = e.count(0, MaxKeys) },
		"keys":    func(e entry) { w.Keys = e.count(1, MaxKeys) },
		"zipf":    func(e entry) { w.Zipf = e.number(10) },
		"writes":  func(e entry) { w.Writes = e.rate() },
		"reads":   func(e entry) { w.Reads = e.rate() },
		"deletes": func(e entry) { w.Deletes = e.rate() },
		"fill":    func(e entry) { w.Fill = e.yesNo() },
		"sliding": func(e entry) { w.Sliding = e.yesNo() },

		"at-start": func(entry) {}, // read once the TTLs are known
		"trace":    func(e entry) { w.replay().Trace = opened(s, e, Files.Trace) },
		"dump":     func(e entry) { w.replay().Dump = opened(s, e, Files.Dump) },
		"rate":     func(e entry) { w.replay().Rate = e.rate() },

		"start":  func(e entry) { w.Pace.Start = e.instant(0) },
		"stop":   func(e entry) { w.Pace.Stop = e.instant(0) },
		"daily":  func(e entry) { w.Pace.readDaily(e, s.TimeOfDay) },
		"growth": w.Pace.readGrowth,
		"bursts": w.Pace.readBursts,

		"members":       w.readMembers,
		"member":        w.readMember,
		"member-ttl":    func(e entry) { w.MemberTTL = e.ttl() },
		"member-pool":   func(e entry) { w.MemberPool = e.count(1, maxMembers) },
		"score":         w.readScore,
		"max-members":   func(e entry) { w.MaxMembers = e.count(1, maxMembers) },
		"member-writes": func(e entry) { w.MemberWrites = e.rate() },
		"member-reads":  func(e entry) { w.MemberReads = e.rate() },
		"side-index": func(e entry) {
			e.read(readers{"cleanup": func(e entry) { w.SideIndex = e.instant(time.Millisecond) }}, "cleanup")
		},
	}
}

func (s *Scenario) readWorkload(e entry) {
	w := Workload{TTL: dist.None, MemberTTL: dist.None, Member: patternOf("m{n}"), Pace: Pace{Stop: Forever}}
	e.name = "workload"
	e.read(s.workloadReaders(&w), "name")
	if w.Key == (Pattern{}) {
		w.Key = Pattern{Text: w.Name + ":{n}", FixedLen: int64(len(w.Name)) + 1, Numbers: 1}
	}
	if e.d.err == nil {
		e.name = "workload " + strconv.Quote(w.Name)
		s.checkName(e, &w)
		if w.Replay != nil {
			s.checkReplay(e, &w)
		} else {
			s.checkWorkload(e, &w)
			s.checkMembers(e, &w)
		}
	}
	if n := e.Get("at-start"); n != nil && e.d.err == nil {
		s.readAtStart(e.child("at-start", n), &w)
	}
	if w.Value == nil {
		w.Value = dist.Fixed(0)
	}
	s.Workloads = append(s.Workloads, w)
}

func (s *Scenario) checkName(e entry, w *Workload) {
	switch {
	case utf8.RuneCountInString(w.Name) > maxNameLen || strings.ContainsFunc(w.Name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		e.failField("name", "use at most %d printable characters", maxNameLen)
	case slices.ContainsFunc(s.Workloads, func(other Workload) bool { return strings.EqualFold(other.Name, w.Name) }):
		e.failField("name", "another workload is called %q; rename one", w.Name)
	}
}

func (s *Scenario) checkWorkload(e entry, w *Workload) {
	hasTTL := w.TTL != dist.Dist(dist.None)
	timeline := s.Source.root.Get("timeline") != nil // may yet give it traffic or a TTL
	switch {
	case w.Value == nil && (w.Type == profile.String || w.Type == profile.Hash || !w.Type.Keyed() && e.Get("member") == nil):
		e.fail(`add "value", the size of each value in bytes`)
	case w.Zipf > 0 && w.Keys == 0:
		e.failField("zipf", `add "keys", the number of keys to pick among`)
	case w.Fill && w.Reads == 0 && e.Get("reads") == nil && !timeline:
		e.failField("fill", `only reads fill a key; add "reads"`)
	case w.Sliding && !timeline && (!hasTTL || e.Get("reads") == nil):
		e.failField("sliding", `a read renews the TTL, so add "reads" and "ttl"`)
	case w.Jitter > 0 && !hasTTL && !w.HasMemberTTL() && !timeline:
		e.failField("jitter", `this is added to a TTL, so add "ttl"`)
	case w.Pace.Stop <= w.Pace.Start:
		e.failField("stop", "this must be later than start")
	case w.Keys == 0 && w.Preload == 0 && w.Writes == 0 && w.Requests() > 0 && e.Get("writes") == nil && !timeline:
		e.fail(`there are no keys to pick among; add "keys", "preload" or "writes"`)
	case e.Get("preload") == nil && e.Get("writes") == nil && !w.Fill && e.Get("member-writes") == nil && w.Reads == 0 && !timeline:
		e.fail(`nothing writes its keys; add "preload" or "writes"`)
	case s.steady(e) && w.Keys == 0 && w.Writes > 0 && w.Pace.Start == 0 &&
		math.IsInf(dist.Mean(w.TTL), 1) && math.IsInf(dist.Mean(w.MemberTTL), 1):
		e.fail(`new keys without a TTL pile up for ever, so there is no steady state; add "ttl" or "keys", or remove steady-start`)
	}
	if w.Align > 0 && !hasTTL && !w.HasMemberTTL() {
		w.TTL = dist.Fixed(1) // "until midnight" needs no TTL of its own
	}
}

func (s *Scenario) steady(e entry) bool {
	n := s.Source.root.Get("steady-start")
	return n != nil && e.child("steady-start", n).yesNo()
}

func (s *Scenario) readAtStart(e entry, w *Workload) {
	start := &w.AtStart
	timeLeft := func(to *dist.Dist, written dist.Dist) func(entry) {
		return func(e entry) {
			if strings.EqualFold(e.Text, "steady") {
				*to = dist.Residual(written)
			} else {
				*to = e.ttl()
			}
		}
	}
	e.read(readers{
		"ttl": timeLeft(&start.TTL, w.TTL), "member-ttl": timeLeft(&start.MemberTTL, w.MemberTTL),
		"dead":    func(e entry) { start.Dead = e.count(0, MaxKeys) },
		"unswept": func(e entry) { start.Unswept = e.ttl() },
	})
	switch {
	case s.steady(e):
		e.fail("steady-start decides how keys stand at time 0; remove one of the two")
	case start.Dead > 0 && w.Type != profile.String:
		e.failField("dead", "only string keys can start dead; put them in a workload of their own")
	case start.MemberTTL != nil && !w.HasMemberTTL():
		e.failField("member-ttl", `add "member-ttl" to the workload too`)
	}
	if start.Unswept = cmp.Or[dist.Dist](start.Unswept, dist.Fixed(1)); dist.Mean(start.Unswept) > float64(MaxDuration.Milliseconds()) {
		e.failField("unswept", "use times up to %s", FormatDuration(MaxDuration))
	}
}

func (e entry) pattern() Pattern {
	if e.Kind == yaml.MappingNode && len(e.Fields) == 1 && e.Fields[0].Name == "n" || strings.EqualFold(e.Text, "integer") {
		return patternOf("{n}") // unquoted, YAML takes {n} for a mapping
	}
	if text := e.scalar(); strings.Trim(text, "0123456789") != "" {
		return patternOf(text)
	}
	return Pattern{FixedLen: e.count(1, maxKeyBytes)}
}

func (w *Workload) readValue(e entry) {
	n := e.Get("integer")
	if n == nil || len(e.Fields) > 1 {
		if strings.EqualFold(e.Text, "integer") {
			e.fail("give a typical one, as in {integer: 12345}")
		}
		w.Value = e.size()
		return
	}
	number, err := strconv.ParseInt(n.Text, 10, 64)
	if err != nil {
		e.fail("give a typical 64-bit integer, as in {integer: 12345}")
	}
	w.IntegerValue, w.Value = &number, dist.Fixed(len(strconv.FormatInt(number, 10)))
}

func (w *Workload) readAlign(e entry) {
	named := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "midnight": Day, "none": 0}
	var ok bool
	if w.Align, ok = named[strings.ToLower(e.scalar())]; !ok {
		w.Align = e.instant(time.Millisecond)
	}
}
