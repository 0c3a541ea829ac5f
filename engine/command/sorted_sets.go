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
		{"zrem", -3, 0, removeMembers(profile.SortedSet)},
		{"zcard", 2, 0, func(c *call) Reply { return length(c.sortedSet(engine.Read)) }},
		{"zcount", 4, 0, zcount},
		{"zrange", -4, 0, zrange},
		{"zrangebyscore", -4, 0, zrange},
		{"zremrangebyscore", 4, 0, zremRangeByScore},
		{"zpopmin", -2, 0, zpopMin},
	}
}

func (c *call) sortedSet(access engine.Access) *engine.Collection {
	return c.collection(c.args[0], profile.SortedSet, access)
}

func nameOf(m engine.MemberText) Reply  { return bulk(m.Name) }
func scoreOf(m engine.MemberText) Reply { return double(m.Score) }

type zaddOptions struct {
	condition
	countChanged, increment bool
}

func (c *call) zaddArguments() (o zaddOptions, members []engine.MemberText) {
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
		members = append(members, engine.MemberText{Name: pair[1], Score: c.float(pair[0], "value is not a valid float")})
	}
	return o, members
}

func zadd(c *call) Reply {
	o, members := c.zaddArguments()
	set := c.sortedSet(engine.Write)
	if set == nil && !c.failed() && !o.xx {
		set = c.create(c.args[0], profile.SortedSet)
	}
	defer done(set)
	var last Reply
	n := count(members, func(next engine.MemberText) bool {
		m, found := c.stored(set, next.Name)
		if set == nil || found && o.nx || !found && o.xx {
			return false
		}
		if found {
			before := m.Text().Score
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
		set.PutNamed(next, engine.Never)
		return !found || o.countChanged
	})
	if o.increment {
		return last
	}
	return integer(n)
}

func zscore(c *call) Reply {
	if m, found := c.stored(c.sortedSet(engine.Read), c.args[1]); found {
		return scoreOf(m.Text())
	}
	return Reply{}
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

func (r scoreRange) of(set *engine.Collection) []engine.MemberText {
	if set == nil {
		return nil
	}
	var within []engine.MemberText
	for _, m := range set.UpToScore(r.high) {
		if text := m.Text(); text.Score >= r.low {
			within = append(within, text)
		}
	}
	return within
}

func zcount(c *call) Reply {
	scores := c.scoreRange(c.args[1], c.args[2])
	return integer(len(scores.of(c.sortedSet(engine.Read))))
}

func (c *call) removeFrom(set *engine.Collection, members []engine.MemberText) {
	for _, text := range members {
		m, _ := c.stored(set, text.Name)
		set.Remove(m, engine.Deleted)
	}
}

func zremRangeByScore(c *call) Reply {
	scores := c.scoreRange(c.args[1], c.args[2])
	set := c.sortedSet(engine.Write)
	defer done(set)
	members := scores.of(set)
	c.removeFrom(set, members)
	return integer(len(members))
}

func zpopMin(c *call) Reply {
	n := int64(1)
	if len(c.args) > 2 {
		c.fail(syntaxError)
	} else if len(c.args) == 2 {
		n = c.integerOr(c.args[1], 0, "value is out of range, must be positive")
	}
	set := c.sortedSet(engine.Write)
	defer done(set)
	var popped []engine.MemberText
	for set != nil && set.Len() > 0 && n > 0 {
		lowest, _ := set.Lowest()
		tied := scoreRange{allScores.low, lowest.Text().Score}.of(set)
		tied = tied[:min(n, int64(len(tied)))]
		c.removeFrom(set, tied)
		popped, n = append(popped, tied...), n-int64(len(tied))
	}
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
	members := scores.of(c.sortedSet(engine.Read))
	if o.reverse {
		slices.Reverse(members)
	}
	n := int64(len(members))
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
	if members = members[first : last+1]; o.withScores {
		return pairs(c, members, nameOf, scoreOf)
	}
	return each(members, nameOf)
}
