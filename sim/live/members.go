package live

import (
	"strconv"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

func (c *client) writeMember(n uint64, number int64, now engine.Millis, onReply func(reply)) {
	key, member, most := c.name(n, ""), c.member(n, number), strconv.FormatInt(c.MaxMembers, 10)
	element := func() string {
		if c.NamedElements {
			return member
		}
		return c.value()
	}
	switch capped := c.MaxMembers > 0; c.Type {
	case profile.Hash:
		c.send(onReply, "HSET", key, member, c.text(c.FieldLen(n, number)))
		c.expireMember(n, member, c.MemberDeadline(now), "HPEXPIREAT", "FIELDS")
	case profile.Set:
		c.send(onReply, "SADD", key, member)
		c.expireMember(n, member, c.MemberDeadline(now), "SPEXPIREAT", "MEMBERS")
	case profile.SortedSet:
		if c.send(onReply, "ZADD", key, strconv.FormatFloat(c.ScoreAt(now), 'f', -1, 64), member); capped {
			c.send(nil, "ZREMRANGEBYRANK", key, "0", strconv.FormatInt(-c.MaxMembers-1, 10))
		}
	case profile.List:
		if c.send(onReply, "RPUSH", key, element()); capped {
			c.send(nil, "LTRIM", key, "-"+most, "-1")
		}
	case profile.Stream:
		words := []string{"XADD", key}
		if capped {
			words = append(words, "MAXLEN", most)
		}
		c.send(onReply, append(words, "*", traffic.StreamField, element())...)
	}
}

func (c *client) expireMember(n uint64, member string, deadline engine.Millis, command, keyword string) {
	switch {
	case deadline == engine.Never:
	case c.SideIndex > 0:
		c.send(nil, "ZADD", c.name(n, traffic.SideSuffix), c.p.wall(deadline), member)
	default:
		c.send(nil, command, c.name(n, ""), c.p.wall(deadline), keyword, "1", member)
	}
}

// expireIfNew gives a key a deadline unless it has one.
func (c *client) expireIfNew(n uint64, deadline engine.Millis) {
	if c.p.scenario.Profile.Dialect.Has("expire nx") {
		c.expire(n, deadline, "NX")
		return
	}
	c.send(func(r reply) {
		if r.Val() == int64(-1) {
			c.expire(n, deadline)
		}
	}, "TTL", c.name(n, ""))
}

func (c *client) readMember(n uint64, number int64) {
	switch key := c.name(n, ""); c.Type {
	case profile.List:
		c.send(nil, "LINDEX", key, "-1")
	case profile.Stream:
		c.send(nil, "XREVRANGE", key, "+", "-", "COUNT", "1")
	default:
		c.send(nil, [...]string{profile.Hash: "HGET", profile.Set: "SISMEMBER", profile.SortedSet: "ZSCORE"}[c.Type], key, c.member(n, number))
	}
}

func (c *client) cleanUp(n uint64, now engine.Millis) {
	index := c.name(n, traffic.SideSuffix)
	c.send(func(r reply) {
		if due, _ := r.StringSlice(); len(due) > 0 {
			c.send(nil, append([]string{map[profile.Kind]string{profile.Hash: "HDEL", profile.Set: "SREM"}[c.Type], c.name(n, "")}, due...)...)
			c.send(nil, append([]string{"ZREM", index}, due...)...)
		}
	}, "ZRANGEBYSCORE", index, "-inf", "("+c.p.wall(now))
}
