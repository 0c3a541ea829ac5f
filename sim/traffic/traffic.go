// Package traffic turns a scenario into the requests that its clients send. It knows nothing of
// who answers them, so the same stream feeds the engine and a real server.
package traffic

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/model"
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
	Stored      // a key that at-start describes; Arg is its deadline
	Resident    // a Write that a steady start looks back to; Arg is its deadline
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
	Use   float32 // of a key from before the run: the seconds since it was last used or, if it is Stored under LFU, its counter
	Index uint16  // of the workload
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
	later     followUps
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
		p.fates = o.Seed.Rand("fates:"+p.workload.Name, 0)
		if p.workload.AtStart.Given {
			g.batches = append(g.batches, g.stored(p))
		} else {
			g.batches = append(g.batches, p.firstKeys(Preload, -o.Warmup, p.workload.Preload))
		}
		g.addWorkloadStreams(p)
	}
	if s.SteadyStart {
		g.batches = append(g.batches, g.residents())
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
