package play

import (
	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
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
	lumps   lumps
	uniform bool // its writes are strings of one size, and cannot be refused

	indexedKeys []uint64 // the numbers of the keys that may have a side index
	isIndexed   map[uint64]bool
}

// adopt takes up a change to the workload.
func (c *client) adopt(w *model.Workload) {
	c.Adopt(c.lumps.takeFrom(w, c.stride, c.Rand))
	c.db, c.shapes, c.last = c.e.DB(w.DB), new(shapeCache), shapeRange{}
	c.uniform = c.Type == profile.String && c.FixedValue() && c.lumps.each == 0 && c.p.scenario.Config.MaxMemoryBytes == 0
}

// restore stores a key that was written before the run.
func (c *client) restore(key engine.Key, op *traffic.Op) {
	switch deadline := engine.Millis(op.Arg); {
	case !c.admitted():
		return
	case c.Type == profile.String:
		c.db.Set(key, c.stringShape(op.Key), deadline)
	default:
		w := write{key: key, number: op.Key, first: 1, last: c.Names.Written(op.Key), from: engine.MillisAt(c.p.zero), deadline: deadline, old: true}
		if op.Kind == traffic.Resident {
			w.from = c.e.Now() - engine.Millis(1000*float64(op.Use))
		}
		c.putMembers(w)
	}
	if en, ok := c.db.Peek(key); ok && (op.Kind == traffic.Stored || c.p.scenario.Config.Policy.Victim != config.LeastFrequent) {
		en.SetUse(int64(op.Use + 0.5))
	}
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
		c.putMembers(write{key: key, number: n, first: 1, last: c.Names.Written(n), from: from, deadline: c.Deadline(from), renew: true})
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
