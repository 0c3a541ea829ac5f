package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine"
)

func connectionCommands() []command {
	return []command{
		{"ping", -1, 0, ping},
		{"echo", 2, 0, func(c *call) Reply { return bulk(c.args[0]) }},
		{"select", 2, 0, selectDB},
		{"hello", -1, 0, hello},
		{"auth", -2, 0, auth},
		{"client", -2, 0, client},
		{"command", -1, 0, describeCommands},
		{"quit", -1, immediate, func(c *call) Reply { c.Quit = true; return ok }},
		{"reset", 1, immediate, reset},
	}
}

func ping(c *call) Reply {
	switch len(c.args) {
	case 0:
		return status("PONG")
	case 1:
		return bulk(c.args[0])
	}
	return c.failCoded(wrongArity(c.name))
}

func selectDB(c *call) Reply {
	if c.e.Config().ClusterEnabled && c.args[0] != "0" {
		return c.fail("SELECT is not allowed in cluster mode")
	}
	if db := c.database(c.args[0]); !c.failed() {
		c.DB = db
	}
	return ok
}

func hello(c *call) Reply {
	protocol := int64(c.Protocol)
	if len(c.args) > 0 {
		protocol = c.integerOr(c.args[0], 0, "Protocol version is not an integer or out of range")
	}
	if protocol != 2 && protocol != 3 {
		return c.failCoded("NOPROTO unsupported protocol version")
	}
	for i := 1; i < len(c.args); i++ {
		switch option := strings.ToLower(c.args[i]); {
		case option == "auth" && i+2 < len(c.args):
			i += 2 // the default user needs no password, so any will do
		case option == "setname" && i+1 < len(c.args):
			i++
			c.Session.name = c.args[i]
		default:
			return c.failf("Syntax error in HELLO option '%s'", c.args[i])
		}
	}
	c.Protocol = int(protocol)
	p := c.e.Profile()
	return array(
		bulk("server"), bulk(p.Product), bulk("version"), bulk(p.Version), bulk("proto"), integer(protocol),
		bulk("id"), integer(c.id), bulk("mode"), bulk("standalone"), bulk("role"), bulk("master"), bulk("modules"), array(),
	).as(Map)
}

func auth(c *call) Reply {
	if len(c.args) == 2 {
		return ok
	}
	return c.fail("AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
}

// subcommand returns the first argument in lower case. It fails unless that is one of those given,
// with between its least and most further arguments.
func (c *call) subcommand(arguments map[string][2]int) string {
	name := strings.ToLower(c.args[0])
	switch limits, known := arguments[name]; {
	case !known:
		c.failf("unknown subcommand '%.128s'. Try %s HELP.", c.args[0], strings.ToUpper(c.name))
	case len(c.args)-1 < limits[0] || len(c.args)-1 > limits[1]:
		c.failCoded(wrongArity(c.name + "|" + name))
	default:
		return name
	}
	return ""
}

const many = 1 << 30

func client(c *call) Reply {
	switch c.subcommand(map[string][2]int{"id": {}, "getname": {}, "info": {}, "setname": {1, 1}, "setinfo": {2, 2}}) {
	case "id":
		return integer(c.id)
	case "info":
		return bulk(fmt.Sprintf("id=%d name=%s db=%d resp=%d\n", c.id, c.Session.name, c.DB, c.Protocol)).as(Verbatim)
	case "getname":
		if c.Session.name == "" {
			return Reply{}
		}
		return bulk(c.Session.name)
	case "setname":
		c.Session.name = c.args[1]
	}
	return ok
}

func describeCommands(c *call) Reply {
	describe := func(name string) Reply {
		known := c.commands[strings.ToLower(name)]
		if known == nil {
			return Reply{}
		}
		return array(bulk(known.name), integer(known.words), array().as(Set), integer(0), integer(0), integer(0))
	}
	if len(c.args) == 0 {
		return each(c.Names(), describe)
	}
	switch c.subcommand(map[string][2]int{"count": {}, "list": {}, "info": {0, many}}) {
	case "count":
		return integer(len(c.Names()))
	case "list":
		return each(c.Names(), func(name string) Reply { return bulk(strings.ToLower(name)) })
	}
	return each(c.args[1:], describe)
}

func reset(c *call) Reply {
	c.Protocol, c.DB, c.Session.name, c.transaction, c.watched = 2, 0, "", nil, nil
	return status("RESET")
}

func transactionCommands() []command {
	return []command{
		{"multi", 1, immediate, multi},
		{"exec", 1, immediate, exec},
		{"discard", 1, immediate, discard},
		{"watch", -2, immediate, watchKeys},
		{"unwatch", 1, 0, func(c *call) Reply { c.watched = nil; return ok }},
	}
}

type transaction struct {
	queue  []queued
	doomed bool
}

type queued struct {
	command *command
	words   []string
}

// A watch is a key as it was at WATCH.
type watch struct {
	db      *engine.DB
	key     engine.Key
	version uint64 // 0 if absent
	live    bool
}

func (w watch) now() watch {
	w.version, w.live = 0, false
	if en, found := w.db.Peek(w.key); found {
		w.version, w.live = en.Object().Version(), !en.Dead()
	}
	return w
}

// broken reports whether the key has changed. Reclaiming one that was already dead is no change.
func (w watch) broken() bool {
	now := w.now()
	return now.live != w.live || now.version != 0 && now.version != w.version
}

func multi(c *call) Reply {
	if c.transaction != nil {
		return c.fail("MULTI calls can not be nested")
	}
	c.transaction = &transaction{}
	return ok
}

func discard(c *call) Reply {
	if c.transaction == nil {
		return c.fail("DISCARD without MULTI")
	}
	c.transaction, c.watched = nil, nil
	return ok
}

func watchKeys(c *call) Reply {
	if c.transaction != nil {
		return c.fail("WATCH inside MULTI is not allowed")
	}
	for _, name := range c.args {
		c.watched = append(c.watched, watch{db: c.db, key: c.key(name)}.now())
	}
	return ok
}

func exec(c *call) Reply {
	s, t, watched := c.Session, c.transaction, c.watched
	if t == nil {
		return c.fail("EXEC without MULTI")
	}
	s.transaction, s.watched = nil, nil
	switch {
	case t.doomed:
		return c.failCoded("EXECABORT Transaction discarded because of previous errors.")
	case slices.ContainsFunc(watched, watch.broken):
		return Reply{Kind: NilArray}
	}
	return each(t.queue, func(q queued) Reply { return s.run(q.command, q.words) })
}
