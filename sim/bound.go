package sim

import (
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model"
)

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
		return b, model.Errorf(where, "unknown measure %q; %s", name, model.Suggest(name, model.MeasureNames))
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

// Holds reports whether the result is known to be within the bound, wherever in their ranges the
// assumed figures lie.
func (b Bound) Holds(r *Result) bool {
	e := b.Estimate(r)
	return e.Unknown == "" && b.Allows(e.Low, e.Open) && b.Allows(e.High, e.Open)
}

// Allows reports whether a value, or everything from it up if it is open, is within the bound.
func (b Bound) Allows(value float64, open bool) bool {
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
