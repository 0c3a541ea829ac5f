// Package traffic turns a scenario into the requests that its clients send. It knows nothing of
// who answers them, so the same stream feeds the engine and a real server.
package traffic

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// Kind is what an Op asks for.
type Kind uint8

const (
	Write Kind = iota
	Read
	Delete
	MemberWrite // Arg is the member's number
	MemberRead  // likewise
	Preload     // a Write whose TTLs count from time 0
	Resident    // a Write from before the run; Arg is its deadline
	Cleanup     // of a side index; Key is the highest key number so far
	Scan        // Index is the scan's
	Event       // Index is the timeline entry's
	LoopRate    // Arg is how many requests now arrive in a thousand seconds
	Loaded      // the preload is complete
)

// An Op is one request. Keys and members are numbered from 1.
type Op struct {
	At    time.Duration // since time 0
	Key   uint64
	Arg   int64
	Index uint16 // of the workload
	Kind  Kind
}

// SideSuffix follows a key's name in the name of its side index.
const SideSuffix = ":ttl"

// StreamField names the one field of each entry of a stream.
const StreamField = "data"

// Options says how much of the scenario's traffic to make.
type Options struct {
	Seed   Seed
	Warmup time.Duration // how long before time 0 traffic starts
	// Strides has, for each workload, how many real keys one key stands for. Nil means 1.
	Strides []int64
}

// A Seed decides one run.
type Seed struct{ Base, Run uint64 }

// Rand returns the generator for one purpose. Each has its own, so that changing one part of a
// scenario leaves the others' draws as they were.
func (s Seed) Rand(purpose string, index int) *rand.Rand {
	a, b := s.Base, s.Run<<20+uint64(index)
	for i := range len(purpose) + 2 {
		mix := rand.NewPCG(a+uint64(purpose[i%len(purpose)]), b)
		a, b = mix.Uint64(), mix.Uint64()
	}
	return rand.New(rand.NewPCG(a, b))
}

// Zero returns the server's clock at time 0: that of a trace or dump, or else a midnight plus the
// scenario's time of day.
func Zero(s *model.Scenario) time.Duration {
	return cmp.Or(time.Duration(s.Epoch)*time.Millisecond, 20_000*model.Day+s.TimeOfDay)
}

// A Generator makes a scenario's requests in order of time.
type Generator struct {
	scenario    *model.Scenario
	phases      []model.Phase
	options     Options
	populations []population

	streams   []*stream // a heap, soonest first
	totalRate float64
	batches   []batch // these go before any stream
	events    int     // timeline entries started
}

// A batch makes ops that all happen at once. It reports false when it has no more.
type batch func(*Op) bool

// New returns a generator at the start of the run.
func New(s *model.Scenario, o Options) *Generator {
	g := &Generator{scenario: s, phases: s.Phases(), options: o, populations: make([]population, len(s.Workloads))}
	for i := range s.Workloads {
		stride := int64(1)
		if o.Strides != nil {
			stride = o.Strides[i]
		}
		p := &g.populations[i]
		p.init(&s.Workloads[i], i, stride)
		if s.SteadyStart {
			g.batches = append(g.batches, g.residents(p))
		}
		g.batches = append(g.batches, p.firstKeys(Preload, -o.Warmup, p.workload.Preload), g.alreadyDead(p))
		g.addWorkloadStreams(p)
	}
	g.batches = append(g.batches, once(Op{At: -o.Warmup, Kind: Loaded}))
	for i := range s.Scans {
		g.addScanStream(i)
	}
	return g
}

func once(op Op) batch {
	done := false
	return func(out *Op) bool {
		*out, done = op, !done
		return done
	}
}

// Next fills buf with the next requests and returns them. It returns none at the end of the run.
func (g *Generator) Next(buf []Op) []Op {
	n := 0
	for n < len(buf) {
		if len(g.batches) > 0 {
			if g.batches[0](&buf[n]) {
				n++
			} else {
				g.batches = g.batches[1:]
			}
			continue
		}
		timeline, until := g.scenario.Timeline, g.scenario.Duration
		if g.events < len(timeline) {
			until = timeline[g.events].At
		}
		if n += g.arrivals(buf[n:], float64(until)); n == len(buf) {
			break
		}
		if g.events == len(timeline) {
			break
		}
		g.startEvent()
	}
	return buf[:n]
}

func (g *Generator) startEvent() {
	event := &g.scenario.Timeline[g.events]
	g.batches = append(g.batches, once(Op{At: event.At, Kind: Event, Index: uint16(g.events)}))
	for _, load := range event.Loads {
		g.batches = append(g.batches, g.populations[load.Workload].load(event.At, load.Keys))
	}
	g.events++
}

// A population is the keys of one workload, and picks among them.
type population struct {
	workload   *model.Workload
	members    Members
	index      uint16
	stride     int64
	popularity *dist.Popularity // nil if every write makes a new key
	made       uint64           // the highest key number so far
	added      []uint32         // by key: members added beyond the first ones
}

func (p *population) init(w *model.Workload, index int, stride int64) {
	*p = population{workload: w, members: MembersOf(w), index: uint16(index), stride: stride}
	p.made = p.scaled(w.Preload) + p.scaled(w.AtStart.Dead)
	if w.Keys > 0 {
		keys := max(1, p.scaled(w.Keys))
		p.popularity, p.made = dist.NewPopularity(keys, w.Zipf, uint64(stride)), max(p.made, keys)
	}
}

func (p *population) scaled(keys int64) uint64 { return uint64((keys + p.stride/2) / p.stride) }

// firstKeys writes keys 1 to count.
func (p *population) firstKeys(kind Kind, at time.Duration, count int64) batch {
	key, last := uint64(0), p.scaled(count)
	return func(op *Op) bool {
		key++
		*op = Op{At: at, Key: key, Index: p.index, Kind: kind}
		return key <= last
	}
}

func (p *population) load(at time.Duration, count int64) batch {
	if p.popularity != nil {
		p.made = max(p.made, p.scaled(count))
		return p.firstKeys(Write, at, count)
	}
	next, before := p.firstKeys(Write, at, count), p.made
	p.made += p.scaled(count)
	return func(op *Op) bool {
		more := next(op)
		op.Key += before
		return more
	}
}

// aim picks the key, and any member, that op is for.
func (p *population) aim(op *Op, kind Kind, rng *rand.Rand) {
	switch {
	case kind == Cleanup:
		op.Key = p.made
	case p.popularity != nil:
		op.Key = p.popularity.Draw(rng)
	case kind == Write:
		p.made++
		op.Key = p.made
	default:
		op.Key = 1 + rng.Uint64N(max(p.made, 1))
	}
	if kind == MemberWrite || kind == MemberRead {
		op.Arg = p.member(op, rng)
	}
}

func (p *population) member(op *Op, rng *rand.Rand) int64 {
	if pool := p.workload.MemberPool; pool > 0 {
		return 1 + rng.Int64N(pool)
	}
	if missing := int(op.Key) + 1 - len(p.added); missing > 0 {
		p.added = append(p.added, make([]uint32, missing)...)
	}
	if op.Kind == MemberWrite {
		p.added[op.Key]++
		return p.members.Written(op.Key) + int64(p.added[op.Key])
	}
	return 1 + rng.Int64N(max(1, p.members.Written(op.Key)+int64(p.added[op.Key])))
}
