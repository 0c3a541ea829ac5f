package play

import (
	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A client is one workload's side of the conversation.
type client struct {
	traffic.Drawer
	p       *Player
	e       *engine.Engine
	db      *engine.DB
	class   engine.Class
	stride  int64
	counts  Counts
	shapes  *shapeCache
	last    shapeRange
	uniform bool // its writes are strings of one size, and cannot be refused

	lastIndexed uint64 // the highest key number that has had a side index
}

// admitted is the memory check before a write.
func (c *client) admitted() bool {
	if c.e.MakeRoom() {
		return true
	}
	c.reject()
	return false
}

func (c *client) reject() {
	c.counts.Rejected += c.stride
	if c.p.OnRefusal != nil {
		c.p.OnRefusal(c.stride)
	}
}

// write writes key number n, with TTLs that count from a given moment.
func (c *client) write(key engine.Key, n uint64, from engine.Millis) {
	switch {
	case !c.admitted():
	case c.Type == profile.String:
		c.db.Set(key, c.stringShape(n), c.Deadline(from))
	default:
		c.putMembers(key, n, 1, c.Names.Written(n), from, true)
	}
}

func (c *client) read(key engine.Key, n uint64) {
	c.e.MakeRoom()
	en, ok := c.db.Lookup(key, engine.Read)
	switch {
	case ok && c.Sliding:
		en.SetDeadline(c.Deadline(c.e.Now()))
	case !ok && c.Fill:
		c.write(key, n, c.e.Now())
	}
}
