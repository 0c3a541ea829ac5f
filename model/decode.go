package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/model/internal/yamldoc"
)

// A decoder turns nodes into values. It keeps the first error, so callers check once.
type decoder struct {
	err   error
	notes []string
}

func (d *decoder) failAt(where, format string, args ...any) {
	if d.err == nil {
		d.err = Errorf(where, format, args...)
	}
}

// An entry is a node and the name under which the user wrote it.
type entry struct {
	*yamldoc.Node
	name string
	d    *decoder
}

func (e entry) fail(format string, args ...any) {
	if e.Where != "--"+e.name { // a flag has named it already
		format, args = "%s: "+format, append([]any{e.name}, args...)
	}
	e.d.failAt(e.Where, format, args...)
}

func (e entry) child(name string, n *yamldoc.Node) entry { return entry{n, name, e.d} }

// failField blames one field of a mapping, or the mapping if that field is absent.
func (e entry) failField(name, format string, args ...any) {
	if n := e.Get(name); n != nil {
		e = e.child(name, n)
	}
	e.fail(format, args...)
}

// readers says what to do with each field of a mapping.
type readers map[string]func(entry)

func (r readers) names() []string { return slices.Sorted(maps.Keys(r)) }

func (e entry) blank() bool { return e.Kind == yaml.ScalarNode && e.Text == "" }

// pairs returns the fields of a mapping.
func (e entry) pairs(example string) []yamldoc.Field {
	if e.Kind != yaml.MappingNode && !e.blank() {
		e.fail("expected names and values, such as %s", example)
	}
	return e.Fields
}

func (e entry) read(r readers, required ...string) {
	for _, f := range e.pairs("{" + strings.Join(r.names()[:min(len(r), 2)], ": ..., ") + ": ...}") {
		if reader, ok := r[yamldoc.Plain(f.Name)]; ok {
			reader(e.child(yamldoc.Plain(f.Name), f.Value))
		} else {
			e.d.failAt(f.Where, "unknown field %q; %s", f.Name, unknownFieldHint(f.Name, r.names()))
		}
	}
	for _, name := range required {
		if e.Get(name) == nil {
			e.fail("add %q, which is required", name)
		}
	}
}

func unknownFieldHint(name string, known []string) string {
	_, setting := config.Find(yamldoc.Plain(name))
	switch {
	case setting:
		return "server settings go under config:"
	case strings.Contains(name, ":"):
		return "put a space after the colon"
	case name != "" && strings.Trim(name, "0123456789") == "":
		return "write numbers without commas"
	}
	return Suggest(yamldoc.Plain(name), known)
}

func (e entry) list(most int) []entry {
	if e.Kind != yaml.SequenceNode && !e.blank() {
		e.fail(`expected a list; start each entry with "- "`)
	}
	if len(e.Items) > most {
		e.fail("at most %d entries are allowed", most)
		return nil
	}
	var entries []entry
	for _, item := range e.Items {
		entries = append(entries, e.child(e.name, item))
	}
	return entries
}

func (e entry) scalar() string {
	switch {
	case e.Kind != yaml.ScalarNode:
		e.fail("expected a single value; quote text that starts with { or [")
	case e.Text == "":
		e.fail("the value is missing")
	}
	return e.Text
}

func parsed[T any](e entry, parse func(string) (T, error)) T {
	value, err := parse(e.scalar())
	if err != nil {
		e.fail("%v", err)
	}
	return value
}

func within[T ~int64 | float64](e entry, value, least, most T, show func(T) string) T {
	if value < least || value > most {
		e.fail("%s is out of range; use %s to %s", e.Text, show(least), show(most))
		return least
	}
	return value
}

func plain[T int64 | float64](n T) string { return fmt.Sprintf("%.12g", float64(n)) }

func (e entry) yesNo() bool { return parsed(e, config.ParseYesNo) }

func (e entry) count(least, most int64) int64 {
	return within(e, parsed(e, ParseCount), least, most, plain)
}

func (e entry) number(most float64) float64 { return within(e, parsed(e, ParseNumber), 0, most, plain) }

func (e entry) rate() float64 {
	perSecond := func(text string) (float64, error) { return ParseNumber(strings.TrimSuffix(text, "/s")) }
	return within(e, parsed(e, perSecond), 0, maxRate, plain)
}

// factor reads a multiplier. It must be written as one, so that it is not taken for a rate.
func (e entry) factor() float64 {
	number, ok := strings.CutSuffix(strings.ToLower(strings.Replace(e.scalar(), "×", "x", 1)), "x")
	n, err := ParseNumber(number)
	if !ok || err != nil {
		e.fail("%q is not a multiple; write one such as 2x or 0.5x", e.Text)
	}
	return within(e, n, 0, 1e6, plain)
}

func (e entry) share(least, most float64) float64 {
	return within(e, parsed(e, ParseShare), least, most, func(n float64) string { return plain(100*n) + "%" })
}

func (e entry) duration(least, most time.Duration) time.Duration {
	return within(e, parsed(e, config.ParseDuration), least, most, FormatDuration)
}

// instant reads a time within the run. The server's clock counts whole milliseconds.
func (e entry) instant(least time.Duration) time.Duration {
	t := e.duration(least, MaxDuration)
	if t%time.Millisecond != 0 {
		e.fail("use whole milliseconds")
	}
	return t
}

func (e entry) timeOfDay() time.Duration {
	t, err := time.Parse("15:04", e.scalar())
	if err != nil {
		e.fail("%q is not a time of day; write one from 00:00 to 23:59", e.Text)
	}
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

func (e entry) choice(choices []string) int {
	i := slices.Index(choices, strings.ToLower(e.scalar()))
	if i < 0 {
		e.fail("unknown value %q; %s", e.Text, Suggest(e.Text, choices))
	}
	return max(i, 0)
}
