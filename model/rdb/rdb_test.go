package rdb_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/sim/live/livetest"
)

type names struct{ keys, members []string }

func (*names) Begin(rdb.Header) error { return nil }
func (n *names) Key(k *rdb.Key) {
	n.keys = append(n.keys, fmt.Sprint(k.DB, " ", string(k.Name), " ", k.Type))
}
func (n *names) Member(k *rdb.Key, m *rdb.Member) {
	if k.Type.String() == "zset" {
		m.Value.Len = 0
	}
	n.members = append(n.members, fmt.Sprint(string(k.Name), " ", len(m.Name), " ", m.Value.Len, " ", m.Deadline != engine.Never))
}

func TestEveryTypeOfARealServerIsRead(t *testing.T) {
	long := strings.Repeat("abc", 2000)
	for _, release := range []string{"redis-7.4", "redis-8.8", "valkey-9.1"} {
		server := livetest.Start(t, release, "hash-max-listpack-value 10000", "maxmemory-policy allkeys-lfu")
		script := `HSET small f 12345678901 | HEXPIRE small 100 FIELDS 1 f | HSET packed f LONG | HSET big f LONGLONG | HEXPIRE big 100 FIELDS 1 f
			| SADD ints -70000 | SADD words LONG | ZADD ranks 1.5 m | ZADD wide 2 LONG | RPUSH list a LONG LONG | SET text LONG EX 100
			| XADD stream 1-1 f v | XGROUP CREATE stream g 0 | XREADGROUP GROUP g c STREAMS stream >`
		keys := []string{"0 big hash", "0 ints set", "0 list list", "0 packed hash", "0 ranks zset", "0 small hash", "0 stream stream", "0 text string", "0 wide zset", "0 words set"}
		if release == "redis-8.8" {
			script += "| XNACK stream g FAIL IDS 1 1-1 | XADD stream IDMP p i * f v | ARSET array 5 12 1.5 abc LONG | ARINSERT array x | VADD vectors VALUES 2 1 0 a"
			keys = append(keys, "0 array array", "0 vectors module")
		}
		server.FunctionLoad(t.Context(), "#!lua name=lib\nredis.register_function('f', function() return 1 end)")
		for line := range strings.SplitSeq(strings.ReplaceAll(script, "LONG", long)+"| SAVE", "|") {
			var words []any
			for word := range strings.FieldsSeq(line) {
				words = append(words, word)
			}
			if err := server.Do(t.Context(), words...).Err(); err != nil {
				t.Fatal(release, words[0], err)
			}
		}
		content, _ := os.ReadFile(server.Path("dump.rdb"))
		var got names
		header, err := rdb.Read("dump", bytes.NewReader(content), &got)
		if err != nil || header.Unchecked || !strings.HasPrefix(header.Server, release) {
			t.Fatal(header, err)
		}
		slices.Sort(keys)
		slices.Sort(got.keys)
		slices.Sort(got.members)
		members := []string{"big 1 12000 true", "ints 6 0 false", "list 0 1 false", "list 0 6000 false", "list 0 6000 false", "packed 1 6000 false", "ranks 1 0 false", "small 1 11 true", "wide 6000 0 false", "words 6000 0 false"}
		if !slices.Equal(got.keys, keys) || !slices.Equal(got.members, members) {
			t.Errorf("%s: %q", release, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("REDIS0012\x10\x01k\x0d\x0d\x00\x00\x00\x02\x00\x81f\x02\x81v\x02\xff\xff\x00\x00\x00\x00\x00\x00\x00\x00"))
	samples, _ := filepath.Glob("../../../shared/samples/rdb/*")
	for _, path := range samples {
		if content, _ := os.ReadFile(path); len(content) < 20_000 {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := rdb.Read("dump", bytes.NewReader(content), new(names)); err != nil && !strings.HasPrefix(err.Error(), "dump: offset ") {
			t.Fatal(err)
		}
	})
}
