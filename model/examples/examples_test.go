package examples_test

import (
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model/examples"
	"github.com/ttlsim/ttlsim/model/modeltest"
)

func TestEveryExampleIsAScenarioThatSaysWhatItShows(t *testing.T) {
	for _, example := range examples.All() {
		if modeltest.Scenario(t, example.Name); !strings.HasPrefix(example.Text, "# ") || len(example.About) < 20 {
			t.Errorf("%s is about %q", example.Name, example.About)
		}
	}
	if _, ok := examples.Find("Needle.yaml"); !ok {
		t.Error("Needle.yaml was not found")
	}
}
