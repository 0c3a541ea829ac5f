package yamldoc

import (
	"encoding/json/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/sim/simtest"
)

func parse(text string) (*Node, error) { return Parse([]byte(text), strconv.Itoa) }

func TestAChangeLeavesTheOriginalAndBothCanBeWritten(t *testing.T) {
	root := simtest.Must(parse("base: &b {Time_Out: 1, name: x}\nlist:\n  - {<<: *b, name: '5s'}"))
	changed := simtest.Must(root.With([]string{"list", "0", "time-out"}, simtest.Must(parse("[true, null]"))))
	if got := string(simtest.Must(json.Marshal(changed.Get("list")))); got != `[{"name":"5s","time-out":[true,""]}]` {
		t.Error(got)
	}
	if item := simtest.Must(parse(root.YAML())).Get("list").Items[0]; item.Flow() != "{name: 5s, Time_Out: 1}" || root.Get("list").Items[0].Where != "3" {
		t.Error(item.Flow())
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{"a: 1\nA: 2": "2: \"A\" is given twice", "a: 1\n---\nb: 2": "2: a second document", "a: &a [*a]": "1: too many", "a:\n\tb: 1": "2: this is not YAML"} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
