package rdb_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// A listing writes down what a dump holds.
type listing struct{ lines []string }

func (*listing) Begin(rdb.Header) error { return nil }

func (l *listing) Member(_ *rdb.Key, m *rdb.Member) {
	l.lines = append(l.lines, strings.TrimSuffix(fmt.Sprintf("%s=%d@%d", m.Name, m.Value.Len, m.Deadline), fmt.Sprint("@", engine.Never)))
}

func (l *listing) Key(k *rdb.Key) { l.lines = append(l.lines, fmt.Sprint(k.Type)) }

// packed returns a listpack, as a dump has it, of short texts and of numbers below 128.
func packed(items ...string) string {
	body := ""
	for _, item := range items {
		if n, err := strconv.Atoi(item); err == nil {
			body += string([]byte{byte(n), 1})
		} else {
			body += string([]byte{0x80 | byte(len(item))}) + item + string([]byte{byte(len(item) + 1)})
		}
	}
	size := byte(len(body) + 7)
	return string([]byte{size, size, 0, 0, 0, byte(len(items)), 0}) + body + "\xff"
}

// No release that writes these is at hand, so they are made from the published layouts.
func TestTheNewestFormatsAreRead(t *testing.T) {
	const template, earliest = "\xf2\x07\x02\x03age\x04name", "\x64\x00\x00\x00\x00\x00\x00\x00"
	for _, c := range [][3]string{
		{"REDIS0015", template + "\x1e\x01k" + packed("7", "33", "ann"), "age=2 name=3 hash"},
		{"REDIS0015", template + "\x20\x01k\x07\x01x\x02yy", "age=1 name=2 hash"},
		{"REDIS0015", "\x1d\x01k\x00" + packed("age") + packed("0", "x"), "age=1 hash"},
		{"REDIS0015", "\x1f\x01k\x01\x01\x03age\x01x", "age=1 hash"},
		{"REDIS0015", "\x21\x01k\x05", "gcra"},
		{"REDIS0016", "\x21\x01k\x05\x02zz\x24\x01l\x05", "bitmap gcra"},
		{"REDIS0016", "\x22\x01k" + earliest + packed("a", "100", "b", "0"), "a=0@100 b=0 set"},
		{"REDIS0016", "\x23\x01k" + earliest + "\x02\x06\x01a\x00\x01b", "a=0@105 b=0 set"},
		{"VALKEY081", "\x17\x01k\x01\x02/p\x01\x01f\x01v\x00\x01s\x01v", "pathhash string"},
	} {
		var l listing
		file := c[0] + c[1] + "\xff" + strings.Repeat("\x00", 8)
		if _, err := rdb.Read("dump", strings.NewReader(file), &l); err != nil || strings.Join(l.lines, " ") != c[2] {
			t.Errorf("%q has %q, not %q: %v", file, l.lines, c[2], err)
		}
	}
	if _, err := rdb.Read("dump", strings.NewReader("REDIS0015\x20\x01k\x07\x01x"), new(listing)); err == nil || !strings.Contains(err.Error(), "template") {
		t.Errorf("a template that is missing gives %v", err)
	}
}

func TestOldReleasesLeaveTheDeadOut(t *testing.T) {
	for header, want := range map[rdb.Header]bool{
		{Version: 7, Server: "redis-3.2.12"}: true, {Version: 8, Server: "redis-4.0.9"}: true, {Version: 8, Server: "redis-4.0.10"}: false, {Version: 9, Server: "redis-5.0.14"}: false,
	} {
		if header.OmitsDead() != want {
			t.Errorf("%+v", header)
		}
	}
}
