package survey

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/rdb"
)

func (s *Survey) writeScenario() string {
	var body strings.Builder
	names, longest := map[string]int{}, 0.0
	for _, w := range s.workloads {
		name := workloadName(w)
		if names[name]++; names[name] > 1 {
			name += fmt.Sprint("-", names[name])
		}
		fmt.Fprintf(&body, "  - name: %s  # %s\n", name, s.about(w))
		for _, field := range s.fields(w) {
			fmt.Fprintf(&body, "    %s\n", field)
		}
		longest = max(longest, w.sweep)
	}
	if len(s.workloads) == 0 {
		body.WriteString("  - {name: placeholder, writes: 100, value: 200, ttl: 30m}  # describe your keys here\n")
	}
	var text strings.Builder
	text.WriteString("# A server's keys as they stood, and the writes that would keep them coming.\n#\n")
	for _, assumption := range s.Assumptions {
		text.WriteString(comment(assumption))
	}
	for _, setting := range s.NotModelled {
		text.WriteString(comment("Not modelled: " + setting + "."))
	}
	// Long enough for the dead to settle.
	duration := time.Duration(min(max(4*longest/600, 1), 144)) * 10 * time.Minute
	return text.String() + "\n" + s.head + "duration: " + model.FormatDuration(duration) + "\n\nworkloads:\n" + body.String()
}

func comment(text string) string {
	lines := []string{"# -"}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+len(word) > 98 {
			lines = append(lines, "#  ")
		}
		lines[len(lines)-1] += " " + strings.Trim(strconv.QuoteToGraphic(strings.ReplaceAll(word, `"`, "'")), `"`)
	}
	return strings.Join(lines, "\n") + "\n"
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

func workloadName(w *workload) string {
	name := strings.Trim(notInAName.ReplaceAllString(strings.ToLower(w.family), "-"), "-")
	switch {
	case !w.ttl && !w.timedMembers:
		return "no-ttl"
	case name == "" || name == "null":
		return "other"
	case name[0] <= '9':
		name = "family-" + name
	}
	return name[:min(len(name), 50)]
}

func (s *Survey) about(w *workload) string {
	if !s.Counted {
		return "from INFO"
	}
	text := w.family
	if w.typ != rdb.Type(profile.String) && !w.timedMembers {
		text += fmt.Sprintf(", each a %s", w.typ)
		s.assume("Collections without member TTLs are simulated as strings of the same size, so freeing a large one shows no stall.")
	}
	switch {
	case w.pool > 0:
		text += "; keys are written again before they lapse"
	case w.ttl && w.perSecond == 0:
		text += "; no writes are assumed"
	}
	return text
}

func (s *Survey) fields(w *workload) (fields []string) {
	field := func(to *[]string, name, value string) { *to = append(*to, name+": "+value) }
	var atStart []string
	nameLen := min(max(1, (w.nameBytes+w.Keys/2)/w.Keys), 1<<20)
	if w.db > 0 {
		field(&fields, "db", fmt.Sprint(w.db))
	}
	field(&fields, "key", fmt.Sprint(nameLen))
	switch {
	case w.timedMembers:
		var more []string
		more, atStart = memberFields(w)
		fields = append(fields, more...)
	case w.integers > w.Keys*98/100: // older releases share the objects of small ones
		field(&fields, "value", map[bool]string{true: "{integer: 1000000}", false: "{integer: 1}"}[w.smallIntegers < w.Keys/2])
	default:
		field(&fields, "value", distText(s.fitValue(w, nameLen), sizeText))
	}
	brink := w.onTheBrink()
	if field(&fields, "preload", fmt.Sprint(w.live()-brink)); brink > 0 {
		s.assume("A dump's time is rounded down to the second, so the scenario starts half a second on, with a few more keys dead.")
	}
	switch {
	case !w.ttl:
	case w.live() == 0:
		field(&fields, "ttl", "1s")
	case w.perSecond == 0 && w.remaining != nil:
		field(&fields, "ttl", distText(w.remaining, timeText))
	default:
		field(&fields, "ttl", distText(w.written, timeText))
		field(&atStart, "ttl", distText(w.remaining, timeText))
	}
	switch {
	case w.perSecond == 0:
	case w.readsEach > 0:
		pool := float64(w.live()) + w.perSecond/w.readsEach
		fields = append(fields, "keys: "+number(max(pool, float64(w.Keys))), "reads: "+number(min(pool*w.readsEach, 1e9)), "fill: true")
	case w.pool > 0:
		field(&fields, "keys", number(math.Ceil(w.pool)))
		fallthrough
	default:
		field(&fields, "writes", number(min(w.perSecond, 1e9)))
	}
	if w.DeadKeys > 0 {
		atStart = append(atStart, fmt.Sprintf("dead: %d, unswept: %s", w.DeadKeys+brink, distText(w.unswept(), func(millis float64) string {
			return timeText(min(millis, float64(model.MaxDuration.Milliseconds())/2))
		})))
	}
	if atStart != nil {
		field(&fields, "at-start", "{"+strings.Join(atStart, ", ")+"}")
	}
	return fields
}

// memberFields describes hashes with field TTLs. New fields are taken to go to the hashes there are.
func memberFields(w *workload) (fields, atStart []string) {
	members, timed := float64(w.Members), float64(w.memberLeft.sorted().total().count)
	some := func(ttl dist.Dist) dist.Dist {
		if timed > 0.995*members {
			return ttl
		}
		return dist.Mix{{Dist: ttl, Weight: timed / members}, {Dist: dist.None, Weight: 1 - timed/members}}
	}
	each := func(total int64, of float64) string { return fmt.Sprint(max(1, int64(float64(total)/of+0.5))) }
	fields = []string{
		"type: hash", "members: " + each(w.Members, float64(w.Keys)),
		"member: " + each(min(w.memberNameBytes, w.Members<<20), members), "value: " + each(min(w.memberValueBytes, w.Members<<29), members),
	}
	left := w.members.remaining
	if w.members.lapsing == 0 {
		return append(fields, "member-ttl: "+distText(some(w.members.remaining), timeText)), nil
	}
	if timed <= 0.995*members && left == nil {
		left = spread(w.memberLeft.sorted(), 6)
	}
	fields = append(fields, "member-ttl: "+distText(w.members.written, timeText), "member-writes: "+number(min(w.members.lapsing, 1e9)))
	return fields, []string{"member-ttl: " + distText(some(left), timeText)}
}

// distText writes a distribution as a scenario has it. Nil is the time left in a steady flow.
func distText(d dist.Dist, unit func(float64) string) string {
	switch d := d.(type) {
	case nil:
		return "steady"
	case dist.Uniform:
		if unit(d.Low) != unit(d.High) {
			return fmt.Sprintf("{uniform: [%s, %s]}", unit(d.Low), unit(d.High))
		}
	case dist.Exponential:
		return fmt.Sprintf("{exponential: %s}", unit(d.Mean))
	case dist.LogNormal:
		return fmt.Sprintf("{lognormal: {median: %s, p99: %s}}", unit(d.Median), unit(d.P99))
	case dist.Mix:
		if len(d) == 1 {
			return distText(d[0].Dist, unit)
		}
		var short, long []string
		for _, p := range d {
			of, weight := distText(p.Dist, unit), number(100*p.Weight)+"%"
			if long = append(long, "{weight: "+weight+", of: "+of+"}"); of[0] != '{' && !strings.Contains(" "+strings.Join(short, " "), " "+of+":") {
				short = append(short, of+": "+weight)
			}
		}
		if len(short) == len(long) {
			return "{mix: {" + strings.Join(short, ", ") + "}}"
		}
		return "{mix: [\n        " + strings.Join(long, ",\n        ") + "]}"
	}
	return unit(dist.Mean(d))
}

func number(n float64) string {
	if n >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	return strconv.FormatFloat(round3(n), 'f', -1, 64)
}

func sizeText(bytes float64) string {
	return config.FormatBytes(int64(min(bytes+0.5, model.MaxValueBytes)))
}

func timeText(millis float64) string {
	d := time.Duration(min(max(millis, 1), float64(model.MaxTTL.Milliseconds()))) * time.Millisecond
	switch {
	case math.IsInf(millis, 1):
		return "none"
	case d > time.Hour:
		d = d.Round(time.Minute)
	case d >= time.Minute:
		d = d.Round(time.Second)
	default:
		return number(d.Seconds()) + "s"
	}
	return model.FormatDuration(d)
}
