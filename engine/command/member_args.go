package command

import (
	"strings"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// The arguments of the member TTL commands. Errors are in Redis's words, and in its order.

// nounOf returns "field" or "member", from which keywords and errors are built.
func nounOf(kind profile.Kind) (noun, keyword string) {
	if kind == profile.Set {
		return "member", "MEMBERS"
	}
	return "field", "FIELDS"
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func (c *call) memberDeadline(word string, unit timeUnit) engine.Millis {
	n := c.integer(word)
	deadline, fits := unit.deadline(n, c.e.Now())
	if n < 0 && c.memberDialect().NamesNegativeTime {
		c.fail("invalid expire time, must be >= 0")
	}
	if n < 0 || !fits || int64(deadline) > c.memberDialect().LatestDeadline {
		c.invalidTime()
	}
	return deadline
}

// fixedList reads KEYWORD n name..., which must be the rest of the command.
func (c *call) fixedList(kind profile.Kind, words []string, badCount string) []string {
	noun, keyword := nounOf(kind)
	if len(words) < 2 || !strings.EqualFold(words[0], keyword) {
		c.failf("Mandatory argument %s is missing or not at the right position", keyword)
		return nil
	}
	if c.integerOr(words[1], 1, badCount) != int64(len(words)-2) {
		c.failf("The `num%ss` parameter must match the number of arguments", noun)
	}
	if c.failed() {
		return nil
	}
	return words[2:]
}

// collectionAround looks the key up and reads the other arguments, in the order that decides which
// error the release gives.
func (c *call) collectionAround(kind profile.Kind, access engine.Access, readWords func()) *engine.Collection {
	if c.memberDialect().ChecksWordsFirst {
		readWords()
		return c.collection(c.args[0], kind, access)
	}
	in := c.collection(c.args[0], kind, access)
	readWords()
	return in
}

// collectionAndList reads the arguments of HTTL and its kin.
func (c *call) collectionAndList(kind profile.Kind, access engine.Access) (in *engine.Collection, names []string) {
	noun, _ := nounOf(kind)
	in = c.collectionAround(kind, access, func() {
		names = c.fixedList(kind, c.args[1:], "Number of "+noun+"s must be a positive integer")
	})
	return in, names
}

// expireArguments reads what follows the time in HEXPIRE and its kin.
func (c *call) expireArguments(kind profile.Kind) (when condition, names []string) {
	noun, keyword := nounOf(kind)
	words, badCount := c.args[2:], "Parameter `num"+capitalized(noun)+"s` should be greater than 0"
	if !c.dialect().FreeKeywordOrder {
		for conditions := 0; len(words) > 0 && (conditions == 0 || c.memberDialect().ManyConditions) && when.add(strings.ToLower(words[0])); conditions++ {
			words = words[1:]
		}
		c.checkCompatible(when)
		return when, c.fixedList(kind, words, badCount)
	}
	for i := 0; i < len(words) && !c.failed(); i++ {
		switch before := when; {
		case !strings.EqualFold(words[i], keyword):
			if !when.add(strings.ToLower(words[i])) {
				c.fail("unknown argument: " + words[i])
			} else if before != (condition{}) && before != when {
				c.fail("Multiple condition flags specified")
			}
		case names != nil:
			c.fail(keyword + " keyword specified multiple times")
		case i+2 >= len(words):
			c.failf("%s requires at least num%ss and one %s argument", keyword, noun, noun)
		default:
			names = c.countedList(words[i+1:], 1, badCount)
			i += 1 + len(names)
		}
	}
	if names == nil {
		c.fail("missing " + keyword + " argument")
	}
	return when, names
}

// countedList reads n and then n items, each of width words.
func (c *call) countedList(words []string, width int, badCount string) []string {
	if len(words) == 0 {
		c.fail("wrong number of arguments")
		return nil
	}
	n := c.integerOr(words[0], 1, badCount)
	if n > int64((len(words)-1)/width) {
		c.fail("wrong number of arguments")
		return nil
	}
	return words[1 : 1+int(n)*width]
}

// writeOptions is the arguments of HSETEX, HGETEX and SADDEX.
type writeOptions struct {
	items               []string
	unit                timeUnit
	time                string
	deadline            engine.Millis
	keepTTL, persist    bool
	noneExist, allExist bool
	key                 condition // Valkey's NX and XX, which are about the key
}

// readTime works out the deadline. Valkey leaves that until it has checked the key's type.
func (o *writeOptions) readTime(c *call) {
	if o.unit.millis > 0 {
		o.deadline = c.memberDeadline(o.time, o.unit)
	}
}

func (c *call) writeArguments(kind profile.Kind, width int) writeOptions {
	noun, keyword := nounOf(kind)
	o, words, letter := writeOptions{deadline: engine.Never}, c.args[1:], keyword[:1]
	writes, timeless := c.name != "hgetex", "KEEPTTL"
	if !writes {
		timeless = "PERSIST"
	}
	timed := false
	for i := 0; i < len(words) && !c.failed(); i++ {
		word := strings.ToUpper(words[i])
		unit, hasUnit := timeOptions[strings.ToLower(word)]
		switch {
		case o.items != nil && !c.dialect().FreeKeywordOrder:
			c.fail(syntaxError)
		case word == keyword && o.items != nil:
			c.fail(keyword + " keyword specified multiple times")
		case word == keyword:
			o.items = c.countedList(words[i+1:], width, "invalid number of "+noun+"s")
			i += 1 + len(o.items)
		case (hasUnit || word == timeless) && timed:
			c.failf("Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", timeless)
		case word == timeless:
			timed, o.keepTTL, o.persist = true, writes, !writes
		case hasUnit && i+1 == len(words):
			c.fail("missing expire time")
		case hasUnit:
			i++
			timed, o.unit, o.time = true, unit, words[i]
			if !c.memberDialect().ChecksWordsFirst {
				o.readTime(c)
			}
		case writes && (word == letter+"NX" || word == letter+"XX"):
			if o.noneExist || o.allExist {
				c.failf("Only one of %sXX or %sNX arguments can be specified", letter, letter)
			}
			o.noneExist, o.allExist = word == letter+"NX", word == letter+"XX"
		case writes && c.memberDialect().KeyConditions && (word == "NX" || word == "XX"):
			o.key.add(strings.ToLower(word))
			c.checkCompatible(o.key)
		default:
			c.fail("unknown argument: " + words[i])
		}
	}
	if o.items == nil {
		c.fail("missing " + keyword + " argument")
	}
	return o
}
