package model_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/examples"
)

func scenario(text string) (*model.Scenario, error) {
	doc, err := model.Read("s.yaml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return doc.Scenario()
}

func TestAnErrorNamesItsLineAndTheFix(t *testing.T) {
	const start = "duration: 1m\nworkloads:\n  - name: a\n    value: 1\n    writes: 1\n"
	for ending, want := range map[string]string{
		"    ttl: 30":                        `s.yaml:6: ttl: "30" has no unit; write 30s`,
		"    preload: 1,000":                 "s.yaml:6: preload: \"1,000\" has a comma",
		"    zipf: 1":                        `s.yaml:6: zipf: add "keys"`,
		"    db: 16":                         "raise databases under config",
		"    members: 5":                     "s.yaml:6: members: strings have no members",
		"    writes: 2":                      `s.yaml:6: "writes" is given twice`,
		"hz: 100":                            "s.yaml:6: unknown field \"hz\"; server settings go under config:",
		"\tttl: 1s":                          "indent with spaces",
		"    ttl: {uniform: [9s, 1s]}":       "lowest first",
		"timeline: [{at: 1s, load: {b: 1}}]": `there is no workload "b"`,
	} {
		if _, err := scenario(start + ending); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", ending, err)
		}
	}
}

// What is accepted can be written out, as reports do, and read again.
func FuzzScenario(f *testing.F) {
	for _, example := range examples.All() {
		f.Add(example.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenario(text)
		if _, explained := errors.AsType[*model.InputError](err); err != nil && !explained {
			t.Fatal(err)
		}
		if err != nil {
			return
		}
		if again, err := scenario(s.Source.YAML()); err != nil || !reflect.DeepEqual(again.Workloads, s.Workloads) {
			t.Fatalf("%v\n%s", err, s.Source.YAML())
		}
	})
}
