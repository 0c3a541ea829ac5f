package sim

import (
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model"
)

// Unit is what a Measure is in.
type Unit uint8

const (
	Count Unit = iota
	Bytes
	Seconds
	Share
)

// A Measure is one number that sums up a result, and that users can set a limit on.
type Measure struct {
	Name string
	Unit Unit
	// Of returns the number. If open is true it is only a lower bound.
	Of func(*Result) (value float64, open bool)
}

// ofSummary is a measure taken from each run, of which the mean counts.
func ofSummary(name string, unit Unit, of func(*Summary) float64) Measure {
	return Measure{name, unit, func(r *Result) (float64, bool) {
		sum := 0.0
		for i := range r.Each {
			sum += of(&r.Each[i])
		}
		return sum / float64(len(r.Each)), false
	}}
}

func ofLatency(name string, of func(*Latency) Percentile) Measure {
	return Measure{name, Seconds, func(r *Result) (float64, bool) { p := of(&r.Latency); return p.Seconds, p.MoreThan }}
}

// Measures lists every measure.
var Measures = []Measure{
	ofSummary("peak-memory", Bytes, func(s *Summary) float64 { return s.Peak.UsedMemory }),
	ofSummary("dead-bytes", Bytes, func(s *Summary) float64 { return s.PeakDeadBytes }),
	ofSummary("dead-keys", Count, func(s *Summary) float64 { return s.PeakDeadKeys }),
	ofSummary("dead-share", Share, func(s *Summary) float64 { return s.PeakDeadBytes / s.Peak.UsedMemory }),
	ofLatency("p50-latency", func(l *Latency) Percentile { return l.P50 }),
	ofLatency("p90-latency", func(l *Latency) Percentile { return l.P90 }),
	ofLatency("p99-latency", func(l *Latency) Percentile { return l.P99 }),
	ofSummary("rejected-writes", Count, func(s *Summary) float64 { return s.End.RejectedWrites }),
	ofSummary("evicted-keys", Count, func(s *Summary) float64 { return s.End.EvictedKeys }),
	ofSummary("hit-ratio", Share, func(s *Summary) float64 { return s.End.Hits / max(1, s.End.Hits+s.End.Misses) }),
	ofSummary("cpu-share", Share, func(s *Summary) float64 { return s.CPUShare }),
	ofSummary("longest-stall", Seconds, func(s *Summary) float64 { return s.LongestStallMillis / 1000 }),
}

// MeasureNames returns each measure's name.
func MeasureNames() []string {
	var names []string
	for _, m := range Measures {
		names = append(names, m.Name)
	}
	return names
}

// MeasureNamed returns the measure of that name.
func MeasureNamed(name string) (Measure, bool) {
	i := slices.Index(MeasureNames(), name)
	return Measures[max(i, 0)], i >= 0
}

// A Bound is a limit on a measure, such as peak-memory<4gb.
type Bound struct {
	Measure
	Text     string
	Relation string // <, <=, =, >= or >
	Value    float64
}

// ParseBound reads a bound. Errors start with where.
func ParseBound(where, text string) (Bound, error) {
	b := Bound{Text: strings.TrimSpace(text)}
	at := strings.IndexAny(text, "<=>")
	if at < 0 {
		return b, model.Errorf(where, `%q is not a limit; write one such as "peak-memory<4gb", in quotes`, text)
	}
	name := strings.NewReplacer("_", "-", " ", "").Replace(strings.ToLower(text[:at]))
	number := strings.TrimLeft(text[at:], "<=>")
	b.Relation = strings.Replace(text[at:len(text)-len(number)], "==", "=", 1)
	var ok bool
	if b.Measure, ok = MeasureNamed(name); !ok {
		return b, model.Errorf(where, "unknown measure %q; %s", name, model.Suggest(name, MeasureNames()))
	}
	if !slices.Contains([]string{"<", "<=", "=", ">=", ">"}, b.Relation) {
		return b, model.Errorf(where, "%q is not a comparison; use <, <=, =, >= or >", b.Relation)
	}
	var err error
	if b.Value, err = b.Unit.parse(number); err != nil {
		return b, model.Errorf(where, "%s: %v", name, err)
	}
	if b.Unit == Share && (b.Value < 0 || b.Value > 1) {
		return b, model.Errorf(where, "%s is a share; write one from 0%% to 100%%", name)
	}
	return b, nil
}

func (u Unit) parse(text string) (float64, error) {
	switch u {
	case Bytes:
		n, err := config.ParseBytes(text)
		return float64(n), err
	case Seconds:
		d, err := config.ParseDuration(text)
		return d.Seconds(), err
	case Share:
		return model.ParseShare(text)
	}
	return model.ParseNumber(text)
}

// Holds reports whether the result is known to be within the bound.
func (b Bound) Holds(r *Result) bool {
	value, open := b.Of(r)
	switch {
	case value > b.Value || open && value == b.Value:
		return strings.Contains(b.Relation, ">")
	case open:
		return false
	case value < b.Value:
		return strings.Contains(b.Relation, "<")
	}
	return strings.Contains(b.Relation, "=")
}
