// Package simtest holds what the tests of every package share. It imports none of them.
package simtest

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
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

// Published checks that a page has a table, which it finds by its first line. With update, it puts it there.
func Published(t testing.TB, page, table string, update bool) {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("other processors round floating point differently")
	}
	header, _, _ := strings.Cut(table, "\n")
	text, old := Must(os.ReadFile(Root(page))), regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(header)+`\n(\|.*\n)*`)
	if update {
		text = old.ReplaceAllLiteral(text, []byte(table))
		Must(0, os.WriteFile(Root(page), text, 0o666))
	}
	if string(old.Find(text)) != table {
		t.Errorf("%s does not have these results; -update rewrites it\n%s", page, table)
	}
}
