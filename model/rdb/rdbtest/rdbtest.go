// Package rdbtest writes small dumps for tests.
package rdbtest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// SavedAt is the time of every dump, in Unix milliseconds.
const SavedAt = 1_800_000_000_000

// A Dump is an RDB file of string keys, without a checksum.
type Dump []byte

// New returns a dump with no keys yet.
func New() *Dump { return new(Dump("REDIS0011\xfa\x05ctime\x0a1800000000")) }

// Add adds a key with that long left, which is negative if it is dead.
func (d *Dump) Add(name string, valueBytes int, left time.Duration) {
	*d = binary.LittleEndian.AppendUint64(append(*d, 0xfc), uint64(SavedAt+left.Milliseconds()))
	d.AddLasting(name, valueBytes)
}

// AddLasting adds a key without a TTL.
func (d *Dump) AddLasting(name string, valueBytes int) {
	*d = append(append(*d, 0, 0x40|byte(len(name)>>8), byte(len(name))), name...)
	*d = append(append(*d, 0x40|byte(valueBytes>>8), byte(valueBytes)), make([]byte, valueBytes)...)
}

// File returns the dump with its ending.
func (d *Dump) File() []byte { return append(*d, 0xff, 0, 0, 0, 0, 0, 0, 0, 0) }

// Save writes a file for the length of a test, and returns its path.
func Save(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
