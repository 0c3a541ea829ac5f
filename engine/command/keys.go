package command

import (
	"math"
	"strings"

	"github.com/ttlsim/ttlsim/engine"
)

func keyCommands() []command {
	return []command{
		{"del", -2, 0, func(c *call) Reply { return c.delete(engine.Deleted) }},
		{"unlink", -2, 0, func(c *call) Reply { return c.delete(engine.Unlinked) }},
		{"exists", -2, 0, func(c *call) Reply { return c.countFound(c.inspection()) }},
		{"touch", -2, 0, func(c *call) Reply { return c.countFound(engine.Read) }},
		{"type", 2, 0, typeOf},
		{"randomkey", 1, 0, randomKey},
		{"rename", 3, 0, rename},
		{"renamenx", 3, 0, rename},
		{"move", 3, 0, move},
		{"copy", -3, grows, copyKey},
	}
}

func expireCommands() []command {
	commands := []command{{"persist", 2, 0, persist}}
	for _, form := range timeForms {
		commands = append(commands,
			command{form.set, -3, 0, func(c *call) Reply { return expire(c, form.unit) }},
			command{form.get, 2, 0, func(c *call) Reply { return timeLeft(c, form.unit) }})
	}
	return commands
}

// timeForms names the commands that set and get a deadline. Those for members add a prefix.
var timeForms = []struct {
	set, get string
	unit     timeUnit
}{
	{"expire", "ttl", timeOptions["ex"]},
	{"pexpire", "pttl", timeOptions["px"]},
	{"expireat", "expiretime", timeOptions["exat"]},
	{"pexpireat", "pexpiretime", timeOptions["pxat"]},
}

func count[T any](items []T, holds func(T) bool) int {
	n := 0
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

func (c *call) delete(cause engine.Cause) Reply {
	return integer(count(c.args, func(name string) bool { return c.db.Delete(c.key(name), cause) }))
}

func (c *call) inspection() engine.Access {
	if c.dialect().ExistsIsUse {
		return engine.Read
	}
	return engine.Inspect
}

func (c *call) countFound(access engine.Access) Reply {
	return integer(count(c.args, func(name string) bool { _, found := c.find(name, access); return found }))
}

func typeOf(c *call) Reply {
	if en, found := c.find(c.args[0], c.inspection()); found {
		return status(en.Kind().String())
	}
	return status("none")
}

func randomKey(c *call) Reply {
	if en, found := c.db.RandomKey(); found {
		return bulk(en.Object().Name)
	}
	return Reply{}
}

// transfer copies a live key to a name in a database, unless that would replace one and may not.
func (c *call) transfer(from string, db *engine.DB, to string, replace bool) bool {
	if _, taken := db.Lookup(c.key(to), engine.Write); taken && !replace {
		return false
	}
	en, _ := c.db.Peek(c.key(from))
	en.CopyTo(db, c.key(to), to, c.name != "copy" || !c.e.Profile().Members.Hidden)
	return true
}

func rename(c *call) Reply {
	from, to, replace := c.args[0], c.args[1], c.name == "rename"
	if _, found := c.find(from, engine.Write); !found {
		return c.fail("no such key")
	}
	moved := from != to && c.transfer(from, c.db, to, replace)
	if moved {
		c.db.Delete(c.key(from), engine.Unlinked)
	}
	if replace {
		return ok
	}
	return boolean(moved)
}

func (c *call) database(word string) int {
	n := c.integer(word)
	if n < math.MinInt32 || n > math.MaxInt32 {
		c.fail("value is out of range, value must between -2147483648 and 2147483647")
	}
	if n < 0 || n >= int64(c.e.Config().Databases) {
		c.fail("DB index is out of range")
		return 0
	}
	return int(n)
}

const sameObjects = "source and destination objects are the same"

func move(c *call) Reply {
	name, to := c.args[0], c.database(c.args[1])
	if to == c.DB {
		c.fail(sameObjects)
	}
	_, found := c.find(name, engine.Write)
	return boolean(found && c.transfer(name, c.e.DB(to), name, false) && c.db.Delete(c.key(name), engine.Unlinked))
}

func copyKey(c *call) Reply {
	to, replace := c.DB, false
	for i := 2; i < len(c.args); i++ {
		switch option := strings.ToLower(c.args[i]); {
		case option == "replace":
			replace = true
		case option == "db" && i+1 < len(c.args):
			i++
			to = c.database(c.args[i])
		default:
			c.fail(syntaxError)
		}
	}
	if to == c.DB && c.args[0] == c.args[1] {
		c.fail(sameObjects)
	}
	_, found := c.find(c.args[0], engine.Read)
	return boolean(found && c.transfer(c.args[0], c.e.DB(to), c.args[1], replace))
}

// expire gives a key a deadline. One that is not in the future deletes it at once.
func (c *call) expire(en engine.Entry, deadline engine.Millis) {
	if deadline > c.e.Now() {
		en.SetDeadline(deadline)
		return
	}
	c.db.Delete(en.Key(), engine.Overwritten)
	if c.dialect().CountsPastExpire {
		c.e.CountExpired(1, 0)
	}
}

func expire(c *call, unit timeUnit) Reply {
	if len(c.args) > 2 && !c.dialect().Has("expire nx") {
		return c.failCoded(wrongArity(c.name))
	}
	var when condition
	for _, word := range c.args[2:] {
		if !when.add(strings.ToLower(word)) {
			c.fail("Unsupported option " + word)
		}
	}
	c.checkCompatible(when)
	deadline, fits := unit.deadline(c.integer(c.args[1]), c.e.Now())
	if !fits {
		c.invalidTime()
	}
	en, found := c.find(c.args[0], engine.Write)
	if found = found && when.allows(en.Deadline(), deadline); found {
		c.expire(en, deadline)
	}
	return boolean(found)
}

func timeLeft(c *call, unit timeUnit) Reply {
	switch en, found := c.find(c.args[0], engine.Inspect); {
	case !found:
		return integer(-2)
	case !en.HasTTL():
		return integer(-1)
	default:
		return unit.express(en.Deadline(), c.e.Now(), 500)
	}
}

func persist(c *call) Reply {
	en, found := c.find(c.args[0], engine.Write)
	if found = found && en.HasTTL(); found {
		en.SetDeadline(engine.Never)
	}
	return boolean(found)
}
