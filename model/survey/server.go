package survey

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// describeServer settles the release and its settings, and starts an engine to ask about sizes.
func (s *Survey) describeServer(o Options, dump rdb.Header) error {
	now := s.latest()
	if s.Release = cmp.Or(o.Server, now.server(), dump.Server); s.Release == "" {
		s.Release = profile.Default
		s.assume("The files do not name a release, so it is taken to be %s. --server names another.", s.Release)
	}
	p, note, err := profile.Find(s.Release)
	if err != nil {
		return model.Errorf("--server", "%v", err)
	}
	if note != "" {
		s.assume("%s.", sentence(note))
	}
	fields := s.serverFields(dump)
	for _, assignment := range o.Set {
		name, value, _ := strings.Cut(strings.ToLower(assignment), "=")
		name, _ = settingName(strings.TrimPrefix(strings.TrimSpace(name), "config."))
		if _, setting := config.Find(name); setting {
			s.conf.set("--set", name, strings.TrimSpace(value))
		} else {
			fields[name] = strconv.Quote(value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.conf.faults)) {
		return s.conf.faults[name]
	}
	s.head, s.NotModelled = "server: "+p.Name+"\n", s.conf.notModelled()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		s.head += name + ": " + fields[name] + "\n"
	}
	s.head += s.writeSettings(&p)
	for _, where := range s.conf.unread {
		s.assume("The file that %s includes was not found beside it. Import it too.", where)
	}
	doc, err := model.Read("--set", strings.NewReader(s.head+"duration: 1s\nworkloads: [{name: any, preload: 0, value: 0}]"))
	if err == nil {
		s.Server, err = doc.Scenario()
	}
	if e, ok := errors.AsType[*model.InputError](err); ok {
		e.Where = "--set" // nothing else can be wrong with it
	}
	if err == nil {
		s.sizer = s.Server.Config.Sizer(&s.Server.Profile, s.Server.Shards)
	}
	return err
}

// serverFields returns the scenario's fields, other than config, that describe the server.
func (s *Survey) serverFields(dump rdb.Header) map[string]string {
	now, fields := s.latest(), map[string]string{}
	if clients := now.numbers["connected_clients"]; clients > 1 {
		fields["clients"] = number(min(clients, 1e7))
	}
	if now.numbers["connected_slaves"] > 0 {
		fields["replica"] = "{delay: 0s}"
	}
	if s.Rates != nil && s.Rates.Commands >= 1 {
		fields["event-loop"] = number(min(s.Rates.Commands, 1e6))
	}
	// A jemalloc other than the one that the release comes with is the distribution's.
	running, _, _ := profile.Find(cmp.Or(now.server(), s.Release))
	switch version, jemalloc := strings.CutPrefix(now.texts["mem_allocator"], "jemalloc-"); {
	case jemalloc && version > running.Jemalloc:
		fields["allocator"] = profile.Allocators[profile.System]
	case !jemalloc && version != "":
		s.assume("The server does not use jemalloc, whose sizes ttlsim models, so memory will be somewhat off.")
	}
	if dump.Slots > 0 {
		s.conf.set("", "cluster-enabled", "yes")
		if s.Keys > 3*int64(dump.Slots) { // enough to have shown nearly every slot
			fields["shards"] = number(max(1, math.Round(profile.HashSlots/float64(dump.Slots))))
		}
	}
	databases, _ := strconv.Atoi(cmp.Or(s.conf.values["databases"], "16"))
	for _, db := range s.Databases {
		if db.DB >= databases {
			s.conf.set("", "databases", strconv.Itoa(db.DB+1))
		}
		if db.DB > 0 && s.conf.values["cluster-enabled"] == "yes" {
			s.conf.values["cluster-enabled"] = "no"
			delete(fields, "shards")
			s.assume("A cluster with several databases is not modelled, so the server is taken to stand alone.")
		}
	}
	return fields
}

func (s *Survey) writeSettings(p *profile.Profile) string {
	defaults, text := config.Default(p), ""
	s.Settings = map[string]string{}
	for _, setting := range config.Settings {
		value := s.conf.values[setting.Name]
		if value == "" || value == setting.Get(&defaults) {
			continue
		}
		if !setting.ExistsOn(p) {
			s.assume("%s has no %s setting, so it has no effect.", p.Name, setting.Name)
			continue
		}
		if bytes, _ := strconv.ParseInt(value, 10, 64); setting.Name == "maxmemory" || setting.Name == "repl-backlog-size" {
			value = config.FormatBytes(bytes)
		}
		s.Settings[setting.Name], text = value, text+"  "+setting.Name+": "+value+"\n"
	}
	if text == "" {
		return ""
	}
	return "config:\n" + text
}

// overhead returns the memory that belongs to no key.
func (s *Survey) overhead() int64 {
	const usualCommands = 6
	p, commands := &s.Server.Profile, cmp.Or(int64(s.latest().numbers["commands"]), usualCommands)
	bytes := s.sizer.EmptyBytes() + int64(s.Server.Clients)*p.ClientBytes + commands*p.CommandBytes
	if s.Server.Replica != nil {
		bytes += s.Server.Config.BacklogBytes
	}
	for _, db := range s.Databases {
		bytes += s.sizer.TableBytes(db.Keys, db.KeysWithTTL)
	}
	return bytes
}

func sentence(note string) string { return strings.ToUpper(note[:1]) + note[1:] }
