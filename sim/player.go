package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A player carries out a scenario's requests on the engine.
type player struct {
	e          *engine.Engine
	scenario   *model.Scenario // as the timeline has left it
	timeline   []model.Event
	zero       time.Duration
	clients    []client // one for each workload, whose index is its class
	cursors    []uint64 // one for each scan
	requests   float64  // generated a second, just now
	traced     float64  // and replayed
	hasMembers bool

	keys      [prefetchOps]engine.Key
	dbs       [prefetchOps]*engine.DB
	deadlines [prefetchOps]engine.Millis

	onRemove func(*engine.Removal)
	onReject func(weight int64) // may be nil
}

// A client is one workload's side of the conversation.
type client struct {
	traffic.Drawer
	p       *player
	e       *engine.Engine
	db      *engine.DB
	class   engine.Class
	stride  int64
	counts  requestCounts
	shapes  *shapeCache
	last    shapeRange
	uniform bool // its writes are strings of one size, and cannot be refused

	lastIndexed uint64 // the highest key number that has had a side index
}

// requestCounts is in real requests, whatever the scale.
type requestCounts struct {
	rejected                  int64
	memberWrites, memberReads int64
	memberHits                int64
	cleanupCommands           int64
	unmodelled                map[string]int64
}

// newPlayer starts a server. Of the options, only the observers need be set.
func newPlayer(s *model.Scenario, plan Plan, seed traffic.Seed, o engine.Options) *player {
	p := &player{scenario: s, timeline: s.Timeline, zero: traffic.Zero(s), cursors: make([]uint64, len(s.Scans)), onRemove: o.OnRemove, hasMembers: s.HasMembers()}
	o.Profile, o.Config, o.Shards, o.Scale = s.Profile, s.Config, s.Shards, plan.Scale
	o.Rand, o.Start = seed.Rand("server", 0), p.zero-plan.Warmup
	o.Stamps = slices.ContainsFunc(s.Phases(), func(p model.Phase) bool { return p.Config.Policy.Stamped() })
	p.e = engine.New(o)
	for i := range s.Workloads {
		w := &s.Workloads[i]
		p.clients = append(p.clients, client{
			Rand: seed.Rand("draws:"+w.Name, 0),
			p:    p, e: p.e, db: p.e.DB(w.DB), class: p.e.AddClass(plan.Strides[i] > 1), stride: plan.Strides[i],
		})
	}
	p.e.AddBaseMemory(commandsUsed(s) * s.Profile.CommandBytes)
	if s.Replica != nil {
		p.e.AddBaseMemory(s.Config.BacklogBytes + s.Profile.ClientBytes)
	}
	p.adopt(s)
	for i := range p.clients {
		p.clients[i].Adopt(s.Workloads[i].AsPreloaded())
	}
	return p
}

// commandsUsed counts the different commands that a scenario's clients send, and INFO.
func commandsUsed(s *model.Scenario) int64 {
	used := map[string]bool{"info": true, "scan": len(s.Scans) > 0, "replconf": s.Replica != nil}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		for command, sent := range map[string]bool{
			"write " + w.Type.String(): true, "read " + w.Type.String(): w.Reads+w.MemberReads > 0,
			"expire members": w.HasMemberTTL(), "del": w.Deletes > 0, "select": w.DB > 0,
		} {
			used[command] = used[command] || sent
		}
	}
	maps.DeleteFunc(used, func(_ string, sent bool) bool { return !sent })
	return int64(len(used))
}

// adopt takes up a scenario's settings and workloads.
func (p *player) adopt(s *model.Scenario) {
	p.scenario = s
	p.e.SetClients(s.Clients)
	p.e.Configure(s.Config)
	p.setLoopRate()
	for i := range p.clients {
		c := &p.clients[i]
		c.Adopt(&s.Workloads[i])
		c.shapes, c.last = new(shapeCache), shapeRange{}
		c.uniform = c.Type == profile.String && c.FixedValue() && s.Config.MaxMemoryBytes == 0
	}
}

func (p *player) setLoopRate() {
	if p.scenario.LoopRate >= 0 {
		p.e.SetLoopRate(p.scenario.LoopRate)
	} else {
		p.e.SetLoopRate(p.requests + p.traced)
	}
}

// prefetchOps is how many requests have their cache misses overlapped.
const prefetchOps = 128

// prefetch starts loading the keys of some requests, and returns those keys.
func (p *player) prefetch(ops []traffic.Op) []engine.Key {
	keys, dbs := p.keys[:len(ops)], p.dbs[:len(ops)]
	for i := range ops {
		op := &ops[i]
		keys[i], dbs[i] = p.e.Numbered(engine.Class(op.Index), op.Key), nil
		if op.Kind <= traffic.Resident {
			dbs[i] = p.clients[op.Index].db
		}
	}
	p.e.Prefetch(dbs, keys)
	if p.hasMembers {
		p.prefetchMembers(ops)
	}
	return keys
}

// play carries out one request, at the engine's present time.
func (p *player) play(op *traffic.Op, key engine.Key) {
	if op.Kind > traffic.Resident {
		p.playOther(op)
		return
	}
	c := &p.clients[op.Index]
	switch op.Kind {
	case traffic.Write:
		c.write(key, op.Key, p.e.Now())
	case traffic.Preload:
		c.write(key, op.Key, engine.MillisAt(p.zero))
	case traffic.Read:
		c.read(key, op.Key)
	case traffic.Resident:
		if c.admitted() {
			c.db.Set(key, c.stringShape(op.Key), engine.Millis(op.Arg))
		}
	case traffic.Delete:
		p.e.MakeRoom()
		c.db.Delete(key, engine.Deleted)
		if c.SideIndex > 0 {
			p.dropSideIndex(c, op.Key)
		}
	case traffic.MemberWrite:
		c.writeMember(key, op.Key, op.Arg)
	case traffic.MemberRead:
		c.readMember(key, op.Key, op.Arg)
	}
}

func (p *player) playOther(op *traffic.Op) {
	switch op.Kind {
	case traffic.Cleanup:
		p.cleanSideIndexes(&p.clients[op.Index], op.Key)
	case traffic.Scan:
		scan := p.scenario.Scans[op.Index]
		p.e.MakeRoom()
		p.cursors[op.Index] = p.e.DB(scan.DB).Scan(p.cursors[op.Index], scan.Count, nil, nil)
	case traffic.LoopRate:
		p.requests = float64(op.Arg) / 1000
		p.setLoopRate()
	case traffic.Loaded:
		p.endPreload()
	case traffic.Event:
		event := p.timeline[op.Index]
		if event.Then != nil {
			p.adopt(event.Then)
			p.e.MakeRoom()
		}
		if event.Restart {
			p.e.Restart()
		}
	}
}

func (p *player) endPreload() {
	p.e.Settle()
	for i := range p.clients {
		c := &p.clients[i]
		c.Adopt(&p.scenario.Workloads[i])
		if c.AtStart.Dead > 0 && c.Keys == 0 && c.Requests() == c.Writes { // nobody will ask for them again
			c.db.PlaceDead(c.class, dist.Survival(c.AtStart.Unswept))
		}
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
	c.counts.rejected += c.stride
	if c.p.onReject != nil {
		c.p.onReject(c.stride)
	}
}

// write writes key number n, with TTLs that count from a given moment.
func (c *client) write(key engine.Key, n uint64, from engine.Millis) {
	switch {
	case !c.admitted():
	case c.Type == profile.String:
		c.db.Set(key, c.stringShape(n), c.Deadline(from))
	default:
		c.putMembers(key, n, 1, c.Members, from, true)
	}
}

// writeRun plays the first of some requests together, if they are writes of new strings of one
// shape with nothing due in between. It returns how many it played. The result is the same as if
// they were played one by one, only sooner.
func (p *player) writeRun(ops []traffic.Op, keys []engine.Key, before time.Duration) int {
	first := &ops[0]
	c := &p.clients[first.Index]
	if !c.uniform || first.Kind == traffic.Write && c.Keys > 0 {
		return 0
	}
	before = min(before, p.e.NextEvent()-p.zero)
	n := 0
	for n < len(ops) && ops[n].Kind == first.Kind && ops[n].Index == first.Index && ops[n].At < before {
		n++
	}
	if n < 4 || c.nameDigits(first.Key) != c.nameDigits(ops[n-1].Key) {
		return 0
	}
	shape, deadlines, now := c.stringShape(first.Key), p.deadlines[:n], p.e.Now()
	for i := range deadlines {
		from := max(now, engine.MillisAt(p.zero+ops[i].At))
		if first.Kind == traffic.Preload {
			from = engine.MillisAt(p.zero)
		}
		deadlines[i] = c.Deadline(from)
	}
	for i := 0; i < n; i++ {
		if i += c.db.AddAll(keys[i:n], shape, deadlines[i:]); i < n {
			p.e.AdvanceTo(p.zero + ops[i].At)
			c.db.Set(keys[i], shape, deadlines[i])
		}
	}
	p.e.AdvanceTo(p.zero + ops[n-1].At)
	return n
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
