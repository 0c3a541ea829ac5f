// Package play feeds an engine from generated traffic, a trace or a dump.
package play

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A Player carries out a scenario's requests on the engine.
type Player struct {
	Engine *engine.Engine
	// OnRefusal hears of writes refused for lack of memory. It may be nil.
	OnRefusal func(count int64)
	// OnRate hears of each change in the requests a second. It may be nil.
	OnRate func(now time.Duration, perSecond float64)

	// RefusedSaves counts the timeline's saves that came while a child was running.
	RefusedSaves int

	start      *model.Scenario
	plan       scale.Plan
	seed       traffic.Seed
	scenario   *model.Scenario // as the timeline has left it
	timeline   []model.Event
	zero       time.Duration
	clients    []client // one for each workload, whose index is its class
	cursors    []uint64 // one for each scan
	requests   float64  // generated a second, just now
	traced     float64  // and replayed
	hasMembers bool
	slack      int64 // bytes that a restart gives back

	keys      [prefetchOps]engine.Key
	dbs       [prefetchOps]*engine.DB
	deadlines [prefetchOps]engine.Millis

	onRemove func(*engine.Removal)
}

// Counts is in real requests, whatever the scale.
type Counts struct {
	Rejected                  int64
	MemberWrites, MemberReads int64
	MemberHits                int64
	CleanupCommands           int64
	Unmodelled                map[string]int64
}

// Counts returns how one workload's requests have fared.
func (p *Player) Counts(workload int) Counts { return p.clients[workload].counts }

// ResetCounts starts them afresh.
func (p *Player) ResetCounts() {
	for i := range p.clients {
		p.clients[i].counts = Counts{}
	}
}

// Scenario returns the scenario as the timeline has left it.
func (p *Player) Scenario() *model.Scenario { return p.scenario }

// New starts a server. Of the options, only the observers need be set.
func New(s *model.Scenario, plan scale.Plan, seed traffic.Seed, o engine.Options) *Player {
	p := &Player{start: s, plan: plan, seed: seed, scenario: s, timeline: s.Timeline, zero: traffic.Zero(s), cursors: make([]uint64, len(s.Scans)), onRemove: o.OnRemove, hasMembers: s.HasMembers()}
	o.Profile, o.Config, o.Shards, o.Scale = s.Profile, s.Config, s.Shards, plan.Scale
	o.Rand, o.Start, o.SaveTime = seed.Rand("server", 0), p.zero-plan.Warmup, s.SaveTime
	o.Stamps = slices.ContainsFunc(s.Phases(), func(p model.Phase) bool { return p.Config.Policy.Stamped() })
	o.NoScan = s.Replay() == nil && !slices.ContainsFunc(s.Phases(), func(p model.Phase) bool { return len(p.Scans) > 0 })
	p.Engine = engine.New(o)
	for i := range s.Workloads {
		w := &s.Workloads[i]
		p.clients = append(p.clients, client{
			Drawer: traffic.NewDrawer(s, w, seed.Rand("draws:"+w.Name, 0)),
			p:      p, e: p.Engine, class: p.Engine.AddClass(plan.Strides[i] > 1), stride: plan.Strides[i], isIndexed: map[uint64]bool{},
		})
	}
	p.slack = s.Origin.SlackBytes
	p.Engine.AddBaseMemory(s.BaseBytes())
	p.adopt(s)
	for i := range p.clients {
		p.clients[i].adopt(s.Workloads[i].AsPreloaded())
	}
	p.reserve()
	// Keys that were already there are all there. A lower limit then evicts them, as CONFIG SET would.
	if roomy := s.Config; s.CarriesOn() && !s.SteadyStart && roomy.MaxMemoryBytes > 0 {
		roomy.MaxMemoryBytes = math.MaxInt64 / 2
		p.Engine.Configure(roomy)
	}
	return p
}

// reserve spares the tables growing to the size of the preload, unless a limit may keep part of it out.
func (p *Player) reserve() {
	if p.start.Config.MaxMemoryBytes > 0 && !p.start.CarriesOn() {
		return
	}
	keys, real := map[*engine.DB][2]float64{}, int64(0)
	for i := range p.clients {
		c := &p.clients[i]
		real += c.Preload + c.AtStart.Dead
		timed, _, _ := dist.Finite(c.TTL)
		loaded, sum := float64((c.Preload+c.AtStart.Dead)/c.stride), keys[c.db]
		keys[c.db] = [2]float64{sum[0] + timed*loaded, sum[1] + (1-timed)*loaded}
	}
	p.Engine.Expect(real)
	for db, count := range keys {
		db.Reserve(int(count[0]), int(count[1]))
	}
}

// adopt takes up a scenario's settings and workloads.
func (p *Player) adopt(s *model.Scenario) {
	p.scenario = s
	p.Engine.SetClients(s.Clients)
	p.Engine.Configure(s.Config)
	p.setLoopRate()
	for i := range p.clients {
		p.clients[i].adopt(&s.Workloads[i])
	}
}

func (p *Player) setLoopRate() {
	if p.OnRate != nil {
		p.OnRate(p.Engine.Time(), max(p.requests+p.traced, p.scenario.LoopRate))
	}
	if p.scenario.LoopRate >= 0 {
		p.Engine.SetLoopRate(p.scenario.LoopRate)
	} else {
		p.Engine.SetLoopRate(p.requests + p.traced)
	}
}

// prefetchOps is how many requests have their cache misses overlapped.
const prefetchOps = 128

// prefetch starts loading the keys of some requests, and returns those keys.
func (p *Player) prefetch(ops []traffic.Op) []engine.Key {
	keys, dbs := p.keys[:len(ops)], p.dbs[:len(ops)]
	for i := range ops {
		op := &ops[i]
		keys[i], dbs[i] = p.Engine.Numbered(engine.Class(op.Index), op.Key), nil
		if op.Kind <= traffic.Resident {
			dbs[i] = p.clients[op.Index].db
		}
	}
	p.Engine.Prefetch(dbs, keys)
	if p.hasMembers {
		p.prefetchMembers(ops)
	}
	return keys
}

// play carries out one request, at the engine's present time.
func (p *Player) play(op *traffic.Op, key engine.Key) {
	if op.Kind > traffic.Resident {
		p.playOther(op)
		return
	}
	c := &p.clients[op.Index]
	switch op.Kind {
	case traffic.Write:
		c.write(key, op.Key, p.Engine.Now())
	case traffic.Preload:
		c.write(key, op.Key, engine.MillisAt(p.zero))
	case traffic.Read:
		c.read(key, op.Key)
	case traffic.Stored, traffic.Resident:
		c.restore(key, op)
	case traffic.Delete:
		p.Engine.MakeRoom()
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

func (p *Player) playOther(op *traffic.Op) {
	switch op.Kind {
	case traffic.Cleanup:
		p.cleanSideIndexes(&p.clients[op.Index])
	case traffic.Scan:
		scan := p.scenario.Scans[op.Index]
		p.Engine.MakeRoom()
		p.cursors[op.Index] = p.Engine.DB(scan.DB).Scan(p.cursors[op.Index], scan.Count, nil, nil)
	case traffic.LoopRate:
		p.requests = float64(op.Arg) / 1000
		p.setLoopRate()
	case traffic.Loaded:
		p.endPreload()
	case traffic.Event:
		event := p.timeline[op.Index]
		if event.Then != nil {
			p.adopt(event.Then)
			p.Engine.MakeRoom()
		}
		if event.Restart {
			p.Engine.Restart()
			p.Engine.AddBaseMemory(-p.slack)
			p.slack = 0
		}
		if event.Save && !p.Engine.Save(event.SaveFor) {
			p.RefusedSaves++
		}
	}
}

func (p *Player) endPreload() {
	p.Engine.Settle()
	for i := range p.clients {
		if c := &p.clients[i]; c.AtStart.Dead > 0 && !c.Picks() { // nobody will ask for them again
			c.db.PlaceDead(c.class, dist.Tabulate(c.AtStart.Unswept).Above)
		}
	}
	if p.adopt(p.scenario); p.scenario.CarriesOn() {
		p.Engine.MakeRoom()
	}
	if origin := &p.scenario.Origin; p.scenario.CarriesOn() || p.scenario.SteadyStart || p.scenario.Replay() != nil {
		if p.Engine.Age(origin.Fragmentation); origin.BeyondBytes != nil {
			p.Engine.InheritRSS(*origin.BeyondBytes)
		}
	}
}

// writeRun plays the first of some requests together, if they are writes of new strings of one
// shape with nothing due in between. It returns how many it played. The result is the same as if
// they were played one by one, only sooner.
func (p *Player) writeRun(ops []traffic.Op, keys []engine.Key, before time.Duration) int {
	first := &ops[0]
	c := &p.clients[first.Index]
	if !c.uniform || first.Kind == traffic.Write && c.Keys > 0 {
		return 0
	}
	before = min(before, p.Engine.NextEvent()-p.zero)
	n := 0
	for n < len(ops) && ops[n].Kind == first.Kind && ops[n].Index == first.Index && ops[n].At < before {
		n++
	}
	if n < 4 || c.nameDigits(first.Key) != c.nameDigits(ops[n-1].Key) {
		return 0
	}
	shape, deadlines, now := c.stringShape(first.Key), p.deadlines[:n], p.Engine.Now()
	for i := range deadlines {
		from := max(now, engine.MillisAt(p.zero+ops[i].At))
		if first.Kind == traffic.Preload {
			from = engine.MillisAt(p.zero)
		}
		deadlines[i] = c.Deadline(from)
	}
	for i := 0; i < n; i++ {
		if i += c.db.AddAll(keys[i:n], shape, deadlines[i:]); i < n {
			p.Engine.AdvanceTo(p.zero + ops[i].At)
			c.db.Set(keys[i], shape, deadlines[i])
		}
	}
	p.Engine.AdvanceTo(p.zero + ops[n-1].At)
	return n
}

// Load writes keys 1 to count of a workload at once. An offset gives them other places in the table.
func (p *Player) Load(ctx context.Context, workload int, count int64, offset uint64) {
	c, now := &p.clients[workload], p.Engine.Now()
	ops := make([]traffic.Op, prefetchOps)
	for first := uint64(1); first <= uint64(count) && ctx.Err() == nil; first += prefetchOps {
		batch := ops[:min(prefetchOps, uint64(count)-first+1)]
		for i := range batch {
			batch[i] = traffic.Op{Key: offset + first + uint64(i), Index: uint16(workload)}
		}
		for i, key := range p.prefetch(batch) {
			c.write(key, first+uint64(i), now)
		}
	}
}
