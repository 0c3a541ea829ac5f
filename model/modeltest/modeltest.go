// Package modeltest reads scenarios for tests.
package modeltest

import (
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/examples"
)

// Scenario reads an example's name or a scenario's text, with changes as for --set.
func Scenario(t testing.TB, text string, set ...string) *model.Scenario {
	t.Helper()
	if example, ok := examples.Find(text); ok {
		text = example.Text
	}
	doc, err := model.Read("test", strings.NewReader(text))
	if err == nil {
		doc, err = doc.With("", set...)
	}
	var s *model.Scenario
	if err == nil {
		s, err = doc.Scenario()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return s
}
