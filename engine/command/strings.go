package command

import (
	"math"
	"slices"
	"strconv"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// MaxValueBytes is the longest string that a server takes.
const MaxValueBytes = 512 << 20

func stringCommands() []command {
	setWithTTL := func(unit timeUnit) func(*call) Reply {
		return func(c *call) Reply { return c.setIf(c.args[2], setOptions{unit: unit, time: c.args[1]}) }
	}
	return []command{
		{"get", 2, 0, func(c *call) Reply { return c.get(c.args[0]) }},
		{"set", -3, grows, func(c *call) Reply { return c.setIf(c.args[1], c.setOptions(c.args[2:])) }},
		{"setex", 4, grows, setWithTTL(timeOptions["ex"])},
		{"psetex", 4, grows, setWithTTL(timeOptions["px"])},
		{"setnx", 3, grows, func(c *call) Reply { return boolean(c.setIf(c.args[1], setOptions{nx: true}).Kind != Nil) }},
		{"getset", 3, grows, func(c *call) Reply { return c.setIf(c.args[1], setOptions{get: true}) }},
		{"getdel", 2, 0, getDel},
		{"getex", -2, 0, getEx},
		{"mget", -2, 0, mget},
		{"mset", -3, grows, mset},
		{"msetnx", -3, grows, mset},
		{"incr", 2, grows, func(c *call) Reply { return c.increment(1) }},
		{"decr", 2, grows, func(c *call) Reply { return c.increment(-1) }},
		{"incrby", 3, grows, func(c *call) Reply { return c.increment(c.integer(c.args[1])) }},
		{"decrby", 3, grows, decrBy},
		{"append", 3, grows, appendText},
		{"strlen", 2, 0, func(c *call) Reply { return integer(len(c.get(c.args[0]).Text)) }},
	}
}

func (c *call) get(name string) Reply {
	if en, found := c.findKind(name, profile.String, engine.Read); found {
		return bulk(en.Object().Text)
	}
	return Reply{}
}

func (c *call) set(name, text string, deadline engine.Millis) {
	c.db.SetString(c.key(name), name, text, 0, deadline)
}

type setOptions struct {
	nx, xx, get, keepTTL, persist bool
	unit                          timeUnit
	time                          string
}

// setOptions reads the options of SET or GETEX.
func (c *call) setOptions(words []string) (o setOptions) {
	set := c.name == "set"
	for i := 0; i < len(words); i++ {
		option := c.option("set", words[i])
		unit, timed := timeOptions[option]
		switch {
		case timed && i+1 < len(words) && !o.keepTTL && !o.persist && (o.unit.millis == 0 || o.unit == unit):
			i++
			o.unit, o.time = unit, words[i]
		case option == "nx" && set && !o.xx:
			o.nx = true
		case option == "xx" && set && !o.nx:
			o.xx = true
		case option == "get" && set:
			o.get = true
		case option == "keepttl" && set && o.unit.millis == 0:
			o.keepTTL = true
		case option == "persist" && !set && o.unit.millis == 0:
			o.persist = true
		default:
			c.fail(syntaxError)
		}
	}
	return o
}

func (c *call) setDeadline(o setOptions) engine.Millis {
	if o.unit.millis == 0 {
		return engine.Never
	}
	n := c.integer(o.time)
	deadline, fits := o.unit.deadline(n, c.e.Now())
	if n <= 0 || !fits {
		c.invalidTime()
	}
	return deadline
}

func (c *call) setIf(text string, o setOptions) Reply {
	name, deadline := c.args[0], c.setDeadline(o)
	done, skipped := ok, Reply{}
	if o.get {
		done = c.get(name)
		skipped = done
	}
	past := deadline <= c.e.Now() && c.dialect().PastSetDeletes
	if o.nx || o.xx || o.keepTTL || past {
		en, found := c.find(name, engine.Write)
		switch {
		case c.failed() || found && o.nx || !found && o.xx:
			return skipped
		case past:
			c.db.Delete(c.key(name), engine.Overwritten)
			if found || !c.dialect().CountsPastExpire {
				c.e.CountExpired(1, 0)
			}
			return done
		case found && o.keepTTL:
			deadline = en.Deadline()
		}
	}
	if !c.failed() {
		c.set(name, text, deadline)
	}
	return done
}

func getDel(c *call) Reply {
	value := c.get(c.args[0])
	if value.Kind == Bulk {
		c.db.Delete(c.key(c.args[0]), engine.Overwritten)
	}
	return value
}

func getEx(c *call) Reply {
	o := c.setOptions(c.args[1:])
	if c.dialect().ChecksTimeFirst {
		c.setDeadline(o)
	}
	en, found := c.findKind(c.args[0], profile.String, engine.Read)
	if !found {
		return Reply{}
	}
	value := bulk(en.Object().Text)
	if deadline := c.setDeadline(o); !c.failed() && (o.persist || o.unit.millis > 0) {
		c.expire(en, deadline)
	}
	return value
}

func mget(c *call) Reply {
	return each(c.args, func(name string) Reply {
		if en, found := c.find(name, engine.Read); found && en.Kind() == profile.String {
			return bulk(en.Object().Text)
		}
		return Reply{}
	})
}

func mset(c *call) Reply {
	if len(c.args)%2 != 0 {
		return c.failCoded(wrongArity(c.name))
	}
	done := ok
	if c.name == "msetnx" {
		for pair := range slices.Chunk(c.args, 2) {
			if _, found := c.find(pair[0], engine.Write); found {
				return integer(0)
			}
		}
		done = integer(1)
	}
	for pair := range slices.Chunk(c.args, 2) {
		c.set(pair[0], pair[1], engine.Never)
	}
	return done
}

func decrBy(c *call) Reply {
	by := c.integer(c.args[1])
	if by == math.MinInt64 {
		return c.fail("decrement would overflow")
	}
	return c.increment(-by)
}

func (c *call) sum(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64-b || b < 0 && a < math.MinInt64-b {
		c.fail("increment or decrement would overflow")
	}
	return a + b
}

func (c *call) increment(by int64) Reply {
	n, deadline := int64(0), engine.Never
	if en, found := c.findKind(c.args[0], profile.String, engine.Write); found {
		n, deadline = c.integer(en.Object().Text), en.Deadline()
	}
	if n = c.sum(n, by); !c.failed() {
		c.set(c.args[0], strconv.FormatInt(n, 10), deadline)
	}
	return integer(n)
}

func appendText(c *call) Reply {
	name, text, room, deadline := c.args[0], c.args[1], int64(0), engine.Never
	if en, found := c.findKind(name, profile.String, engine.Write); found {
		o := en.Object()
		if len(o.Text)+len(text) > MaxValueBytes {
			return c.fail("string exceeds maximum allowed size (proto-max-bulk-len)")
		}
		// A string that outgrows its room doubles it, or adds a megabyte if that is less.
		text, room, deadline = o.Text+text, max(o.Room, 1), en.Deadline()
		if length := int64(len(text)); length > room {
			room = length + min(length, 1<<20)
		}
	}
	if !c.failed() {
		c.db.SetString(c.key(name), name, text, room, deadline)
	}
	return integer(len(text))
}
