// Package survey works out what a server holds from its operator's files: a dump, INFO outputs
// and configuration. It writes a scenario that carries on from there.
package survey

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/files"
	"github.com/ttlsim/ttlsim/model/rdb"
	"github.com/ttlsim/ttlsim/model/trace"
)

// Options replaces what the files say.
type Options struct {
	Server string
	Set    []string      // settings, allocator or shards, as name=value
	At     engine.Millis // when the dump was saved; 0 takes its word
}

// A Survey is what the files say of one server.
type Survey struct {
	Files  []string
	Server *model.Scenario // its profile and settings
	// Release is as the files or the options name it.
	Release string
	// Counted says that there was a dump. Without one, sizes come from INFO and the dead are unknown.
	Counted bool
	SavedAt engine.Millis // 0 if it is not known

	Holding
	UsedMemory int64 // worked out from the keys
	Databases  []Database
	Families   []Family // most dead bytes first, then most bytes
	Upcoming   []Horizon

	// What INFO says, if there was one.
	ReportedMemory, StalePercent *float64
	Rates                        *Rates

	Settings    map[string]string // those that differ from the release's defaults
	NotModelled []string
	Assumptions []string
	Scenario    string // a file

	conf      settings
	infos     []*info
	head      string // the scenario's fields that describe the server
	sizer     profile.Sizer
	workloads []*workload
}

// A Database is one database's keys.
type Database struct {
	DB int `json:"db"`
	Holding
}

// A Family is the keys of one type in one database whose names start alike.
type Family struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Database
}

// Read reads the files, each of which it recognises by its content.
func Read(ctx context.Context, paths []string, o Options) (*Survey, error) {
	s := &Survey{conf: settings{values: map[string]string{}, faults: map[string]error{}, unmodelled: map[string]bool{}, files: map[string]bool{}}}
	var dump *files.Stream
	var dumpName string
	for _, path := range paths {
		name := files.Label(path)
		s.Files = append(s.Files, filepath.Base(name))
		f, err := files.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		switch start, _ := f.Peek(9); { // reading reports any error
		case !rdb.Signed(start):
			err = s.readText(ctx, path, f)
		case dump != nil:
			err = model.Errorf(name, "this is a second dump; import one server at a time")
		default:
			dump, dumpName = f, name
		}
		if err != nil {
			return nil, err
		}
	}
	s.takeInfos()
	var err error
	if dump != nil {
		err = s.readDump(dumpName, dump, o)
	} else {
		err = s.readKeyspace(o)
	}
	if err != nil {
		return nil, err
	}
	s.Scenario = s.writeScenario()
	return s, nil
}

func (s *Survey) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.Assumptions, text) {
		s.Assumptions = append(s.Assumptions, text)
	}
}

const maxTextBytes = 4 << 20

var lineEnd = regexp.MustCompile(`\r*\n|\r`)

// readLines returns an error with the first lines, if there are too many to be INFO or configuration.
func readLines(name string, from io.Reader) ([]string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		err = model.Errorf(fmt.Sprintf("%s: offset %d", name, len(text)), "%v; the file is cut short or corrupt", err)
	case len(text) > maxTextBytes || bytes.ContainsRune(text, 0):
		text, err = text[:min(len(text), 4096)], model.Errorf(name+": offset 0", unrecognised)
	}
	return lineEnd.Split(strings.ReplaceAll(string(text), "\u00a0", " "), -1), err
}

const unrecognised = "this is not an RDB dump, INFO output or server configuration; unpack any archive but gzip and zstd first"

func (s *Survey) readText(ctx context.Context, path string, from io.Reader) error {
	name := files.Label(path)
	lines, err := readLines(name, from)
	lower := make([]string, len(lines))
	for i, line := range lines {
		lower[i] = strings.ToLower(line)
	}
	switch {
	case slices.ContainsFunc(lines[:min(len(lines), 5)], trace.Recognised):
		return model.Errorf(name+":1", `this is a trace; use "ttlsim replay"`)
	case err != nil:
		return err
	case slices.ContainsFunc(lower, func(line string) bool { return strings.HasPrefix(line, "workloads:") }):
		return model.Errorf(name+":1", `this is already a scenario; use "ttlsim run"`)
	case slices.ContainsFunc(lower, isInfo):
		found, err := readInfo(name, lower)
		s.infos = append(s.infos, found...)
		return err
	case strings.TrimSpace(strings.Join(lines, "")) == "":
		return model.Errorf(name+":1", "this file is empty")
	case !slices.ContainsFunc(lower, isConf):
		return model.Errorf(name+":1", unrecognised)
	case s.conf.files[filepath.Clean(path)]: // another has included it
		return nil
	}
	return s.conf.read(ctx, path, lines)
}

// takeInfos keeps the primary's INFOs in order of time, and lets the last override the files'
// settings, which may have been changed since.
func (s *Survey) takeInfos() {
	if primaries := slices.DeleteFunc(slices.Clone(s.infos), (*info).isReplica); len(primaries) > 0 && len(primaries) < len(s.infos) {
		s.assume("A replica's INFO was set aside in favour of the primary's.")
		s.infos = primaries
	}
	if len(s.infos) == 0 {
		return
	}
	slices.SortStableFunc(s.infos, func(a, b *info) int {
		timeA, _ := a.clock(b)
		timeB, _ := b.clock(a)
		return cmp.Compare(timeA, timeB)
	})
	if len(s.infos) > 1 {
		var why string
		if s.Rates, why = ratesBetween(s.infos[0], s.infos[len(s.infos)-1]); s.Rates == nil {
			s.assume("There are no rates, as %s.", why)
		}
	}
	now := s.latest()
	if now.isReplica() {
		s.assume("INFO is of a replica, which only follows its primary's deletes. The scenario is of the primary.")
	}
	running := map[string]string{"maxmemory-policy": now.texts["maxmemory_policy"]}
	for _, field := range []string{"hz", "configured_hz", "maxmemory", "repl_backlog_size"} {
		if n, ok := now.numbers[field]; ok {
			running[strings.ReplaceAll(strings.TrimPrefix(field, "configured_"), "_", "-")] = strconv.FormatInt(int64(n), 10)
		}
	}
	if now.numbers["cluster_enabled"] == 1 || now.texts["redis_mode"] == "cluster" || now.texts["server_mode"] == "cluster" {
		running["cluster-enabled"] = "yes"
	}
	for _, name := range slices.Sorted(maps.Keys(running)) {
		if written := s.conf.values[name]; running[name] != "" {
			if s.conf.set(now.name, name, running[name]); written != "" && written != s.conf.values[name] {
				s.assume("The configuration has %s %s, but INFO has %s, which is used.", name, written, s.conf.values[name])
			}
		}
	}
	if n, ok := now.numbers["used_memory"]; ok {
		s.ReportedMemory = &n
	}
	if n, ok := now.numbers["expired_stale_perc"]; ok {
		s.StalePercent = &n
	}
}

// latest returns the last INFO, with earlier ones filling in the sections that it lacks.
func (s *Survey) latest() *info {
	all := &info{texts: map[string]string{}, numbers: map[string]float64{}}
	for _, in := range s.infos {
		maps.Copy(all.texts, in.texts)
		maps.Copy(all.numbers, in.numbers)
		if all.name = in.name; len(in.dbs) > 0 {
			all.dbs = in.dbs
		}
	}
	return all
}
