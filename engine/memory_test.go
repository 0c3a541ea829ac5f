package engine_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

const start = 20_000 * 24 * time.Hour

// A testServer is an engine with one class, for database 0.
type testServer struct {
	*engine.Engine
	db     *engine.DB
	class  engine.Class
	rounds []engine.Round
	quiet  bool // keep no rounds
}

func newServer(name string, settings ...string) *testServer {
	p, _, err := profile.Find(name)
	if err != nil {
		panic(err)
	}
	s, c := &testServer{}, config.Default(&p)
	for _, line := range settings {
		name, value, _ := strings.Cut(line, " ")
		if setting, _ := config.Find(name); setting.Set(&c, value) != nil {
			panic(line)
		}
	}
	s.Engine = engine.New(engine.Options{
		Profile: p, Config: c, Rand: rand.New(rand.NewPCG(1, 1)), Start: start,
		OnRound: func(r engine.Round) {
			if !s.quiet {
				s.rounds = append(s.rounds, r)
			}
		},
	})
	s.db, s.class = s.DB(0), s.AddClass(false)
	return s
}

func (s *testServer) wait(d time.Duration) { s.AdvanceTo(s.Time() + d) }

type row map[string]string

func (r row) number(column string) float64 {
	n, _ := strconv.ParseFloat(r[column], 64)
	return n
}

func readRows(t *testing.T, path string) []row {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines, _ := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	var rows []row
	for _, line := range lines[1:] {
		rows = append(rows, row{})
		for i, cell := range line {
			rows[len(rows)-1][lines[0][i]] = cell
		}
	}
	return rows
}

func TestStringsTakeTheMemoryRecorded(t *testing.T) {
	for _, r := range readRows(t, "testdata/memory-strings.csv") {
		s, length := newServer(r["server"]), int(r.number("value_len"))
		value, deadline, empty := strings.Repeat("x", length), engine.Never, s.Memory().Used
		if r["value_kind"] == "int" {
			value = "1" + strings.Repeat("0", length-1)
		}
		if r["ttl"] == "yes" {
			deadline = s.Now() + 86_400_000
		}
		name := strings.Repeat("k", int(r.number("key_len")))
		shape := s.StringShape(s.class, int64(len(name)), profile.TextOf(value))
		for n := range uint64(r.number("keys")) - 1 {
			s.db.Set(s.Numbered(s.class, n), shape, deadline)
		}
		s.db.SetString(s.Named(s.class, name), name, value, 0, deadline)
		s.Settle()
		en, _ := s.db.Peek(s.Named(s.class, name))
		if used := s.Memory().Used - empty; !simtest.Near(float64(used), r.number("used_memory_delta"), 0.01) || float64(en.MemoryUsage()) != r.number("memory_usage") {
			t.Errorf("%v: used_memory grew by %d, and MEMORY USAGE is %d", r, used, en.MemoryUsage())
		}
	}
}

func TestCollectionsTakeTheMemoryRecorded(t *testing.T) {
	const keys = 50
	for _, r := range readRows(t, "testdata/memory-collections.csv") {
		s, length := newServer(r["server"]), int(r.number("member_len"))
		kind := map[string]profile.Kind{"hash": profile.Hash, "set": profile.Set, "zset": profile.SortedSet}[r["type"]]
		names := make([]string, int(r.number("members")))
		for i := range names {
			if names[i] = fmt.Sprintf("m%0*d", length-1, i); r["member_kind"] == "int" {
				names[i] = strconv.Itoa(int(math.Pow10(length-1)) + i)
			}
		}
		empty := s.Memory().Used
		for key := range uint64(keys) {
			// The recording read every member, to finish rehashing.
			if kind == profile.SortedSet {
				z := s.db.NewSortedSet(s.Numbered(s.class, key), engine.Label{Len: 8}, engine.Never)
				for i, name := range names {
					z.PutNamed(name, float64(i))
				}
				for _, name := range append(names, names...) {
					z.Score(s.NamedMember(name))
				}
				z.Done()
				continue
			}
			c := s.db.NewCollection(s.Numbered(s.class, key), kind, engine.Label{Len: 8}, engine.Never)
			for _, name := range names {
				c.PutNamed(engine.MemberText{Name: name, Value: "xxxxxxxx"}, engine.Never)
			}
			for i, name := range append(names, names...) {
				if m, _ := c.Peek(s.NamedMember(name)); i < int(r.number("members_with_ttl")) {
					m.SetDeadline(s.Now() + 86_400_000)
				}
			}
			c.Done()
		}
		s.Settle()
		tolerance := 0.03
		if s.Profile().Product == "valkey" {
			tolerance = 0.06
		}
		en, _ := s.db.Peek(s.Numbered(s.class, 0))
		used := float64(s.Memory().Used-empty) / keys
		if !simtest.Near(used, r.number("used_memory_delta_per_key"), tolerance) || !simtest.Near(float64(en.MemoryUsage()), r.number("memory_usage"), tolerance) || en.Encoding() != r["encoding"] {
			t.Errorf("%v: a %s takes %.1f, and MEMORY USAGE is %d", r, en.Encoding(), used, en.MemoryUsage())
		}
	}
}
