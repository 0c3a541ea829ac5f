package command_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/command"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// show writes a reply on one line.
func show(r command.Reply) string {
	switch r.Kind {
	case command.Nil, command.NilArray:
		return "nil"
	case command.Integer:
		return fmt.Sprint(r.Int)
	case command.Array, command.Set, command.Map:
		var items []string
		for _, item := range r.Items {
			items = append(items, show(item))
		}
		return "[" + strings.Join(items, " ") + "]"
	}
	return r.Text
}

// In a transcript, "= release" starts a server, and "COMMAND -> reply" is one exchange.
func TestTranscripts(t *testing.T) {
	for _, path := range simtest.Must(filepath.Glob("testdata/*.txt")) {
		var session *command.Session
		for number, line := range strings.Split(string(simtest.Must(os.ReadFile(path))), "\n") {
			if release, ok := strings.CutPrefix(line, "= "); ok {
				p, _, _ := profile.Find(release)
				session = command.NewServer(engine.Options{Profile: p, Config: config.Default(&p), Rand: rand.New(rand.NewPCG(1, 1)), Start: 1_000_000 * time.Second}).Open()
			} else if typed, want, ok := strings.Cut(line, " -> "); ok {
				if got := show(session.Do(simtest.Must(command.Split(typed)))); got != want {
					t.Errorf("%s:%d: %s gave %s, want %s", path, number+1, typed, got, want)
				}
			}
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`SET "a\x41\n b" 'c d'`)
	f.Fuzz(func(t *testing.T, line string) {
		if words, err := command.Split(line); err == nil && len(strings.Join(words, "")) > len(line) {
			t.Errorf("%q grew into %q", line, words)
		}
	})
}
