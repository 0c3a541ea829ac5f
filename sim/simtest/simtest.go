// Package simtest holds what the tests of every package share. It imports none of them.
package simtest

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// T is as much of a test as is needed to end it.
type T interface {
	Skip(...any)
	Fatal(...any)
}

// Long skips a test unless go test was given -tags long.
func Long(t testing.TB) {
	t.Helper()
	if !Lengthy {
		t.Skip("this takes long; pass -tags long")
	}
}

// Missing skips a test that needs something that is not on this machine, or fails it if
// TTLSIM_REQUIRE_ALL is set.
func Missing(t T, what string) {
	if os.Getenv("TTLSIM_REQUIRE_ALL") != "" {
		t.Fatal(what, "is missing")
	}
	t.Skip(what, "is missing; docs/architecture.md says what the tests can use")
}

// Root returns a path within the project's folder.
func Root(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../..", path)
}

// Shared returns a path within the folder beside the project that holds large dumps and other
// people's files.
func Shared(t T, path string) string {
	found := Root(filepath.Join("../shared", path))
	if _, err := os.Stat(found); err != nil {
		Missing(t, "../shared/"+path)
	}
	return found
}

// Must returns the value of a call that a test has no reason to expect to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Near reports whether got is within that share of want.
func Near(got, want, share float64) bool { return math.Abs(got-want) <= share*math.Abs(want) }
