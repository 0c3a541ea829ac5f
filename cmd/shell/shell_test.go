package shell_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/cmd/shell"
	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/command"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
)

func TestAScriptPrintsAsRedisCliWould(t *testing.T) {
	p, _, _ := profile.Find("redis-7.4")
	server := command.NewServer(engine.Options{Profile: p, Config: config.Default(&p), Rand: rand.New(rand.NewPCG(1, 1)), Start: time.Hour})
	var out strings.Builder
	err := shell.Script(t.Context(), server, strings.NewReader("# a comment\r\n2 INCR n\nSET s \"\\x1b[0m\"\nMGET s absent\nHGET s f\nquit\nPING\n"), &out)
	const want = `(integer) 1
(integer) 2
OK
1) "\x1b[0m"
2) (nil)
(error) WRONGTYPE Operation against a key holding the wrong kind of value
`
	if out.String() != want || err != nil {
		t.Error(out.String(), err)
	}
}
