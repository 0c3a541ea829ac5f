package command

import (
	"math"
	"slices"
	"strings"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// Sorted sets have the commands that a side index of deadlines needs.
func sortedSetCommands() []command {
	return []command{
		{"zadd", -4, grows, zadd},
		{"zscore", 3, 0, zscore},
		{"zrem", -3, 0, zrem},
		{"zcard", 2, 0, func(c *call) Reply { return integer(c.sortedSet(engine.Read).len()) }},
		{"zcount", 4, 0, zcount},
		{"zrange", -4, 0, zrange},
		{"zrangebyscore", -4, 0, zrange},
		{"zremrangebyscore", 4, 0, zremRangeByScore},
		{"zpopmin", -2, 0, zpopMin},
	}
}

// A sortedSet is nil for a key that is absent.
type sortedSet struct{ *engine.SortedSet }

func (c *call) sortedSet(access engine.Access) sortedSet {
	if en, found := c.findKind(c.args[0], profile.SortedSet, access); found {
		return sortedSet{en.SortedSet()}
	}
	return sortedSet{}
}

func (z sortedSet) len() int64 {
	if z.SortedSet == nil {
		return 0
	}
	return z.Len()
}

func (z sortedSet) done() {
	if z.SortedSet != nil {
		z.Done()
	}
}

// ranks is the members from one rank up to, and without, another.
type ranks struct{ from, to int64 }

func (z sortedSet) at(r ranks) []engine.Scored {
	if z.len() == 0 {
		return nil
	}
	return slices.Collect(z.Ranks(r.from, r.to))
}

// remove deletes the members at some ranks, and returns them.
func (z sortedSet) remove(r ranks) []engine.Scored {
	members := z.at(r)
	for _, m := range members {
		z.Remove(m.ID)
	}
	z.done()
	return members
}

func nameOf(m engine.Scored) Reply  { return bulk(m.Name) }
func scoreOf(m engine.Scored) Reply { return double(m.Score) }

type zaddOptions struct {
	condition
	countChanged, increment bool
}

func (c *call) zaddArguments() (o zaddOptions, members []engine.Scored) {
	words := c.args[1:]
	for ; len(words) > 0; words = words[1:] {
		if option := c.option("zadd", words[0]); option == "ch" {
			o.countChanged = true
		} else if option == "incr" {
			o.increment = true
		} else if !o.add(option) {
			break
		}
	}
	switch {
	case len(words) == 0 || len(words)%2 != 0:
		c.fail(syntaxError)
		return o, nil
	case o.nx && o.xx:
		c.fail("XX and NX options at the same time are not compatible")
	case o.gt && o.lt || o.nx && (o.gt || o.lt):
		c.fail("GT, LT, and/or NX options at the same time are not compatible")
	case o.increment && len(words) > 2:
		c.fail("INCR option supports a single increment-element pair")
	}
	for pair := range slices.Chunk(words, 2) {
		members = append(members, engine.Scored{Name: pair[1], Score: c.float(pair[0], "value is not a valid float")})
	}
	return o, members
}

func zadd(c *call) Reply {
	o, members := c.zaddArguments()
	set := c.sortedSet(engine.Write)
	if set.SortedSet == nil && !c.failed() && !o.xx {
		set.SortedSet = c.db.NewSortedSet(c.key(c.args[0]), engine.Label{Name: c.args[0]}, engine.Never)
	}
	defer set.done()
	var last Reply
	n := count(members, func(next engine.Scored) bool {
		if set.SortedSet == nil {
			return false
		}
		before, found := set.Score(c.e.NamedMember(next.Name))
		if found && o.nx || !found && o.xx {
			return false
		}
		if found {
			if o.increment {
				next.Score += before
			}
			if math.IsNaN(next.Score) {
				c.fail("resulting score is not a number (NaN)")
			}
			if c.failed() || o.gt && next.Score <= before || o.lt && next.Score >= before {
				return false
			}
			if last = scoreOf(next); next.Score == before {
				return false
			}
		}
		last = scoreOf(next)
		set.PutNamed(next.Name, next.Score)
		return !found || o.countChanged
	})
	if o.increment {
		return last
	}
	return integer(n)
}

func zscore(c *call) Reply {
	if set := c.sortedSet(engine.Read); set.len() > 0 {
		if score, found := set.Score(c.e.NamedMember(c.args[1])); found {
			return double(score)
		}
	}
	return Reply{}
}

func zrem(c *call) Reply {
	set := c.sortedSet(engine.Write)
	defer set.done()
	return integer(count(c.args[1:], func(name string) bool { return set.len() > 0 && set.Remove(c.e.NamedMember(name)) }))
}

// A scoreRange includes both ends.
type scoreRange struct{ low, high float64 }

var allScores = scoreRange{math.Inf(-1), math.Inf(1)}

func (c *call) scoreRange(low, high string) scoreRange {
	empty := false
	end := func(word string, inward float64) float64 {
		number, open := strings.CutPrefix(word, "(")
		score := c.float(number, "min or max is not a float")
		if open {
			empty = empty || score == inward
			return math.Nextafter(score, inward)
		}
		return score
	}
	if r := (scoreRange{end(low, allScores.high), end(high, allScores.low)}); !empty {
		return r
	}
	return scoreRange{1, 0}
}

func (r scoreRange) in(set sortedSet) ranks {
	switch {
	case set.len() == 0 || r.low > r.high:
		return ranks{}
	case r.high == allScores.high:
		return ranks{set.Below(r.low), set.Len()}
	}
	return ranks{set.Below(r.low), set.Below(math.Nextafter(r.high, allScores.high))}
}

func zcount(c *call) Reply {
	within := c.scoreRange(c.args[1], c.args[2]).in(c.sortedSet(engine.Read))
	return integer(within.to - within.from)
}

func zremRangeByScore(c *call) Reply {
	scores := c.scoreRange(c.args[1], c.args[2])
	set := c.sortedSet(engine.Write)
	return integer(len(set.remove(scores.in(set))))
}

func zpopMin(c *call) Reply {
	n := int64(1)
	if len(c.args) > 2 {
		c.fail(syntaxError)
	} else if len(c.args) == 2 {
		n = c.integerOr(c.args[1], 0, "value is out of range, must be positive")
	}
	popped := c.sortedSet(engine.Write).remove(ranks{0, n})
	if len(c.args) == 1 {
		return flat(popped, nameOf, scoreOf)
	}
	return pairs(c, popped, nameOf, scoreOf)
}

type rangeOptions struct {
	byScore, reverse, withScores bool
	offset, limit                int64
}

func (c *call) rangeOptions() rangeOptions {
	o, general := rangeOptions{byScore: c.name == "zrangebyscore", limit: -1}, c.name == "zrange"
	for i := 3; i < len(c.args); i++ {
		switch option := c.option(c.name, c.args[i]); {
		case option == "withscores":
			o.withScores = true
		case option == "limit" && i+2 < len(c.args):
			o.offset, o.limit = c.integer(c.args[i+1]), c.integer(c.args[i+2])
			i += 2
		case option == "rev" && general && !o.reverse:
			o.reverse = true
		case option == "byscore" && !o.byScore:
			o.byScore = true
		default:
			c.fail(syntaxError)
		}
	}
	if o.limit != -1 && !o.byScore {
		c.fail("syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	}
	return o
}

func zrange(c *call) Reply {
	o, scores := c.rangeOptions(), allScores
	var first, last int64
	switch {
	case !o.byScore:
		first, last = c.integer(c.args[1]), c.integer(c.args[2])
	case o.reverse:
		scores = c.scoreRange(c.args[2], c.args[1])
	default:
		scores = c.scoreRange(c.args[1], c.args[2])
	}
	set := c.sortedSet(engine.Read)
	within := scores.in(set)
	n := within.to - within.from
	fromEnd := func(i int64) int64 { return i + n*(-(i >> 63)) }
	switch {
	case !o.byScore:
		first, last = max(fromEnd(first), 0), min(fromEnd(last), n-1)
	case o.limit < 0:
		first, last = o.offset, n-1
	default:
		first, last = o.offset, min(min(o.offset, n)+min(o.limit, n), n)-1
	}
	if first < 0 || first > last {
		return array()
	}
	if o.reverse {
		first, last = n-1-last, n-1-first
	}
	members := set.at(ranks{within.from + first, within.from + last + 1})
	if o.reverse {
		slices.Reverse(members)
	}
	if o.withScores {
		return pairs(c, members, nameOf, scoreOf)
	}
	return each(members, nameOf)
}
