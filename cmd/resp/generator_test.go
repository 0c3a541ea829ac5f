package resp

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A generator makes commands from templates. A lower-case word in one stands for a random word of
// that sort, a|b for either, and a trailing ? makes it optional.
type generator struct{ *rand.Rand }

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

var (
	keyTemplates = lines(`
DEL|UNLINK|EXISTS|TOUCH k k?
TYPE|PERSIST|TTL|PTTL|EXPIRETIME|PEXPIRETIME k
EXPIRE|PEXPIRE k ttl cond? cond?
PEXPIRE k 1
EXPIREAT|PEXPIREAT k at cond?
RENAME|RENAMENX k k
COPY k k REPLACE?
COPY k k DB db
MOVE k db
SELECT db
KEYS glob
SCAN 0 COUNT 1000 MATCH glob
SCAN 0 COUNT 1000 TYPE string|hash|set|zset
DBSIZE
OBJECT ENCODING k
PING|ECHO v
NOSUCH v? v?`)
	transactable = lines(`
SET k v NX|XX? GET?
GET|INCR|DECR|STRLEN|GETDEL k
SETNX|GETSET k v
INCRBY|DECRBY k n
MSET|MSETNX k v k v
MGET k k`)
	stringTemplates = slices.Concat(transactable, lines(`
SET k v EX|PX ttl NX|XX? GET?
SET k v EXAT|PXAT at NX|XX? GET?
SET k v KEEPTTL NX|XX?
SET k v PX 1
SETEX|PSETEX k ttl v
APPEND k v
GETEX k PERSIST?
GETEX k EX|PX ttl
GETEX k EXAT|PXAT at`))
	hashTemplates = lines(`
HSET|HMSET k m v
HSET k m v m v m v
HSET k m v m v
HSETNX k m v
HINCRBY k m n
HGET|HEXISTS|HSTRLEN k m
HMGET|HDEL k m m?
HLEN|HKEYS|HVALS|HGETALL k
HRANDFIELD k count? 
HRANDFIELD k count WITHVALUES
HSCAN k 0 COUNT 1000 MATCH glob NOVALUES?
HEXPIRE|HPEXPIRE k ttl cond? FIELDS list
HPEXPIRE k 1 FIELDS list
HPEXPIRE k 1 FIELDS list
HEXPIREAT|HPEXPIREAT k at cond? FIELDS list
HEXPIRE k ttl FIELDS list cond
HTTL|HPTTL|HEXPIRETIME|HPEXPIRETIME|HPERSIST k FIELDS list
HGETDEL k FIELDS list
HGETEX k PERSIST? FIELDS list
HGETEX k EX|PX ttl FIELDS list
HGETEX k EXAT|PXAT at FIELDS list
HSETEX k FNX|FXX? KEEPTTL? FIELDS 2 m v m v
HSETEX k FNX|FXX? EX|PX ttl FIELDS 1 m v
HSETEX k EXAT|PXAT at FNX|FXX? FIELDS 1 m v
SEXPIRE k 100 MEMBERS list`)
	setTemplates = lines(`
SADD k m m? m?
SADD k m m?
SREM|SMISMEMBER k m m?
SISMEMBER k m
SMEMBERS|SCARD k
SPOP k 0|1000|-1
SRANDMEMBER k count?
SMOVE k k m
SINTER|SUNION|SDIFF k k k?
SINTERSTORE|SUNIONSTORE|SDIFFSTORE k k k?
SINTERCARD 2 k k
SINTERCARD 2 k k LIMIT count
SSCAN k 0 COUNT 1000 MATCH glob`)
	sortedTemplates = lines(`
ZADD k cond? CH|INCR? score m
ZADD k cond? score m score m
ZADD k score m score m
ZSCORE k m
ZREM k m m?
ZCARD k
ZCOUNT|ZREMRANGEBYSCORE k bound bound
ZRANGE k count count REV? WITHSCORES?
ZRANGE k bound bound BYSCORE REV? LIMIT count count
ZRANGEBYSCORE k bound bound WITHSCORES?
ZPOPMIN k count?`)

	vocabulary = map[string]string{
		"k":     "k1 k1 k2 k2 k3 k4",
		"m":     "a b c d e f 7 8 9 -70000 " + strings.Repeat("long", 17),
		"v":     "x hello 0 5 -12 007 9223372036854775807 " + strings.Repeat("v", 40) + " " + strings.Repeat("w", 130),
		"n":     "3 -4 9223372036854775807 -9223372036854775808",
		"ttl":   "100000 200000 300000 0 -5 9223372036854775807",
		"at":    "4000000000 4100000000 4000000000123 3 0 -3 70368744177664 9223372036854775800",
		"cond":  "NX XX GT LT",
		"db":    "0 0 0 0 5 16",
		"count": "0 1 3 100 -1 -4",
		"glob":  `* * k[12] k? [a-c] [^k]* *3 \k1 l*g`,
		"score": "0 3 3 -1.5 0.1 1e3 1798761600123 inf -inf",
		"bound": "-inf +inf 0 (0 3 (3 1000 (inf",
	}
)

func (g generator) theme() []string {
	main := [][]string{stringTemplates, hashTemplates, hashTemplates, setTemplates, sortedTemplates}[g.IntN(5)]
	others := []string{"SET k v", "HSET k m v", "SADD k m", "ZADD k score m"}
	return slices.Concat(keyTemplates, others, main, main, main, main)
}

func (g generator) pick(words string) string {
	choices := strings.Fields(words)
	return choices[g.IntN(len(choices))]
}

func (g generator) word(token string) string {
	if words, ok := vocabulary[token]; ok {
		return g.pick(words)
	}
	return g.pick(strings.ReplaceAll(token, "|", " "))
}

func (g generator) command(templates []string) []string {
	var words []string
	for token := range strings.FieldsSeq(templates[g.IntN(len(templates))]) {
		token, optional := strings.CutSuffix(token, "?")
		switch {
		case optional && g.IntN(2) == 0:
		case token == "list":
			n := 1 + g.IntN(3)
			for words = append(words, strconv.Itoa(n)); n > 0; n-- {
				words = append(words, g.word("m"))
			}
		default:
			words = append(words, g.word(token))
		}
	}
	if g.IntN(8) == 0 {
		words[0] = strings.ToLower(words[0])
	}
	return g.spoil(words)
}

// spoil now and then drops, adds or garbles a word. Commands whose outcome would then be left to
// chance are spared.
func (g generator) spoil(words []string) []string {
	name := strings.ToUpper(words[0])
	if len(words) < 2 || g.IntN(7) > 0 || name == "SPOP" || strings.HasSuffix(name, "SCAN") {
		return words
	}
	switch i := 1 + g.IntN(len(words)-1); g.IntN(3) {
	case 0:
		return slices.Delete(words, i, i+1)
	case 1:
		return slices.Insert(words, i+1, g.pick("junk NX 0 FIELDS"))
	default:
		words[i] = g.pick("junk 1.5 0 -1")
	}
	return words
}
