package traffic

import (
	"container/heap"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// followUps is the next request to each key that has one coming: a visitor's read, or a deletion.
// It is a heap, soonest first.
type followUps []Op

func (f followUps) Len() int           { return len(f) }
func (f followUps) Less(i, j int) bool { return f[i].At < f[j].At }
func (f followUps) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (*followUps) Push(any)            {} // add appends, and so saves an allocation
func (f *followUps) Pop() any          { *f = (*f)[:len(*f)-1]; return nil }

func (f *followUps) add(op Op) {
	*f = append(*f, op)
	heap.Push(f, nil)
}

// A fate is what next happens to a key after a request to it.
type fate struct {
	kind  Kind
	after time.Duration // Forever if nothing does
}

func (p *population) drawFate() fate {
	draw := func(kind Kind, wait dist.Dist) fate {
		return fate{kind, time.Duration(min(wait.Draw(p.fates), float64(model.MaxTTL/time.Millisecond)) * float64(time.Millisecond))}
	}
	switch w := p.workload; {
	case p.fates.Float64()*(1+w.Visits.Reads) < w.Visits.Reads:
		return draw(Read, w.Visits.Gap)
	case p.fates.Float64() < w.Deleted.Share:
		return draw(Delete, w.Deleted.After)
	}
	return fate{after: model.Forever}
}

// follow schedules a key's fate, given when its last request came.
func (g *Generator) follow(p *population, key uint64, last time.Duration, f fate) {
	if f.after < g.scenario.Duration-last {
		g.later.add(Op{At: last + f.after, Key: key, Index: p.index, Kind: f.kind})
	}
}

// arrive starts the story of a new key. A visitor's first request is a miss, if misses fill.
func (g *Generator) arrive(p *population, op *Op) {
	if g.follow(p, op.Key, op.At, p.drawFate()); p.workload.Fill && p.workload.Visits.Reads > 0 {
		op.Kind = Read
	}
}

// resume takes up the story of a key to which nothing has happened for some time.
func (g *Generator) resume(p *population, op *Op, quiet time.Duration) {
	const tries = 1000 // after which it is taken to be forgotten
	for range tries {
		if f := p.drawFate(); f.after >= quiet {
			g.follow(p, op.Key, op.At-quiet, f)
			return
		}
	}
}

// nextFollowUp takes the first follow-up, if it is due before a time and before any stream's request.
func (g *Generator) nextFollowUp(op *Op, before float64) bool {
	if at := float64(g.later[0].At); at >= before || len(g.streams) > 0 && at > g.streams[0].next {
		return false
	}
	*op = g.later[0]
	if heap.Pop(&g.later); op.Kind == Read {
		p := &g.populations[op.Index]
		g.follow(p, op.Key, op.At, p.drawFate())
	}
	return true
}
