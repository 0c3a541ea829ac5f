package command

import (
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
)

func setCommands() []command {
	commands := []command{
		{"sadd", -3, grows, sadd},
		{"srem", -3, 0, removeMembers(profile.Set)},
		{"sismember", 3, 0, func(c *call) Reply { return smisMember(c).Items[0] }},
		{"smismember", -3, 0, smisMember},
		{"smembers", 2, 0, func(c *call) Reply { return each(liveMembers(c.readSet(c.args[0])), member.name).as(Set) }},
		{"scard", 2, 0, func(c *call) Reply { return length(c.readSet(c.args[0])) }},
		{"spop", -2, 0, spop},
		{"srandmember", -2, 0, srandMember},
		{"smove", 4, 0, smove},
	}
	for name, combine := range map[string]combination{"sinter": intersection, "sunion": union, "sdiff": difference} {
		commands = append(commands,
			command{name, -2, 0, func(c *call) Reply { return each(combine(c, c.readSets(c.args)), member.name).as(Set) }},
			command{name + "store", -3, grows, func(c *call) Reply { return c.storeSet(c.args[0], combine(c, c.readSets(c.args[1:]))) }},
			command{name + "card", -3, 0, func(c *call) Reply { return cardinality(c, combine) }})
	}
	return commands
}

func (c *call) readSet(name string) *engine.Collection {
	return c.collection(name, profile.Set, engine.Read)
}

func (c *call) readSets(names []string) []*engine.Collection {
	sets := make([]*engine.Collection, len(names))
	for i, name := range names {
		sets[i] = c.readSet(name)
	}
	return sets
}

func sadd(c *call) Reply {
	set := c.open(c.args[0], profile.Set)
	defer done(set)
	return integer(count(c.args[1:], func(name string) bool {
		_, found := c.live(set, name)
		if !found && set != nil {
			set.PutNamed(engine.MemberText{Name: name}, engine.Never)
		}
		return !found
	}))
}

func smisMember(c *call) Reply {
	set := c.readSet(c.args[0])
	defer done(set)
	return each(c.args[1:], func(name string) Reply { _, found := c.read(set, name); return boolean(found) })
}

func spop(c *call) Reply {
	n := int64(1)
	if len(c.args) > 2 {
		c.fail(syntaxError)
	} else if len(c.args) == 2 {
		n = c.integerOr(c.args[1], 0, "value is out of range, must be positive")
	}
	set := c.collection(c.args[0], profile.Set, engine.Write)
	if n == 0 {
		return array().as(Set)
	}
	picked := c.randomMembers(set, n)
	for _, p := range picked {
		m, _ := c.stored(set, p.Name)
		set.Remove(m, engine.Deleted)
	}
	// With few survivors the server moves them to a new set, which may be compact again.
	rebuild := len(c.args) == 2 && set != nil && set.Len() > 0 && n >= 5*set.Len()
	if done(set); rebuild {
		en, _ := c.db.Peek(c.key(c.args[0]))
		deadline := en.Deadline()
		c.storeSet(c.args[0], liveMembers(set))
		en, _ = c.db.Peek(c.key(c.args[0]))
		en.SetDeadline(deadline)
	}
	if len(c.args) == 1 {
		return firstName(picked)
	}
	return each(picked, member.name).as(Set)
}

func srandMember(c *call) Reply {
	n := int64(1)
	if len(c.args) > 2 {
		c.fail(syntaxError)
	} else if len(c.args) == 2 {
		n = c.randomCount(c.args[1])
	}
	set := c.readSet(c.args[0])
	defer done(set)
	if len(c.args) == 1 {
		return firstName(c.randomMembers(set, 1))
	}
	return each(c.randomMembers(set, n), member.name)
}

func smove(c *call) Reply {
	c.find(c.args[1], engine.Write)
	from := c.collection(c.args[0], profile.Set, engine.Write)
	if from == nil {
		return integer(0)
	}
	to := c.collection(c.args[1], profile.Set, engine.Write)
	if c.failed() {
		return Reply{}
	}
	moved, found := c.read(from, c.args[2])
	if m, _ := c.stored(from, c.args[2]); found && from != to {
		from.Remove(m, engine.Deleted)
	}
	if from.Done(); found && from != to {
		to = c.open(c.args[1], profile.Set)
		c.read(to, moved.Name)
		to.PutNamed(moved.MemberText, moved.deadline)
		to.Done()
	}
	return boolean(found)
}

// A combination of sets skips dead members. Each member of the result has the deadline with
// which it would be stored.
type combination func(*call, []*engine.Collection) []member

// intersection gives a member its earliest deadline.
func intersection(c *call, sets []*engine.Collection) []member {
	var common []member
	for _, candidate := range liveMembers(sets[0]) {
		if !slices.ContainsFunc(sets[1:], func(set *engine.Collection) bool {
			m, found := c.live(set, candidate.Name)
			if found {
				candidate.deadline = min(candidate.deadline, m.Deadline())
			}
			return !found
		}) {
			common = append(common, candidate)
		}
	}
	return common
}

// union gives a member its latest deadline, among the sets that give it one.
func union(_ *call, sets []*engine.Collection) []member {
	var all []member
	place := map[string]int{}
	for _, set := range sets {
		for _, m := range liveMembers(set) {
			if i, seen := place[m.Name]; !seen {
				place[m.Name], all = len(all), append(all, m)
			} else if m.deadline != engine.Never && (all[i].deadline == engine.Never || m.deadline > all[i].deadline) {
				all[i].deadline = m.deadline
			}
		}
	}
	return all
}

func difference(c *call, sets []*engine.Collection) []member {
	return slices.DeleteFunc(liveMembers(sets[0]), func(m member) bool {
		return slices.ContainsFunc(sets[1:], func(set *engine.Collection) bool { _, found := c.live(set, m.Name); return found })
	})
}

func (c *call) storeSet(name string, members []member) Reply {
	switch {
	case c.failed():
	case len(members) == 0:
		c.db.Discard(c.key(name), engine.Overwritten)
	default:
		set := c.create(name, profile.Set)
		for _, m := range members {
			set.PutNamed(m.MemberText, m.deadline)
		}
		set.Done()
	}
	return integer(len(members))
}

func cardinality(c *call, combine combination) Reply {
	keys, limit := c.integerOr(c.args[0], 1, "numkeys should be greater than 0"), int64(0)
	if keys >= int64(len(c.args)) {
		return c.fail("Number of keys can't be greater than number of args")
	}
	for option := range slices.Chunk(c.args[1+keys:], 2) {
		if len(option) < 2 || !strings.EqualFold(option[0], "limit") {
			return c.fail(syntaxError)
		}
		limit = c.integerOr(option[1], 0, "LIMIT can't be negative")
	}
	n := int64(len(combine(c, c.readSets(c.args[1:1+keys]))))
	if limit > 0 {
		n = min(n, limit)
	}
	return integer(n)
}
