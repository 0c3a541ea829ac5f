// Package livetest finds real servers for tests.
package livetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ttlsim/ttlsim/sim/live"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

// Program returns the path of a program that comes with a profile's release, such as redis-cli of
// redis-8.8. TTLSIM_SERVERS names a folder that holds <profile>/bin/<program>.
func Program(t testing.TB, profile, program string) string {
	t.Helper()
	root := os.Getenv("TTLSIM_SERVERS")
	found, _ := filepath.Glob(filepath.Join(root, profile, "bin", program))
	if root == "" || len(found) == 0 {
		simtest.Missing(t, profile)
	}
	return found[len(found)-1]
}

// Binary returns a profile's real server.
func Binary(t testing.TB, profile string) live.Binary {
	t.Helper()
	b, err := live.Inspect(t.Context(), Program(t, profile, "*-server"))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Start starts a profile's real server for the length of a test.
func Start(t testing.TB, profile string, settings ...string) *live.Server {
	t.Helper()
	s, err := Binary(t, profile).Start(t.Context(), settings...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}
