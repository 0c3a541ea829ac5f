package traffic

import (
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// A population is the keys of one workload, and picks among them.
type population struct {
	workload   *model.Workload
	members    Members
	fates      *rand.Rand
	index      uint16
	stride     int64
	popularity *dist.Popularity // nil if every write makes a new key
	made       uint64           // the highest key number so far
	added      map[uint64]*addedPage
}

// An addedPage counts, for some consecutive keys, the members added beyond the first ones.
type addedPage [16]uint32

func (p *population) init(w *model.Workload, index int, stride int64) {
	*p = population{workload: w, members: MembersOf(w), index: uint16(index), stride: stride, added: map[uint64]*addedPage{}}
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
	const size = uint64(len(addedPage{}))
	page, added := p.added[op.Key/size], uint32(0)
	if op.Kind == MemberWrite {
		if page == nil {
			page = new(addedPage)
			p.added[op.Key/size] = page
		}
		page[op.Key%size]++
		return p.members.Written(op.Key) + int64(page[op.Key%size])
	}
	if page != nil {
		added = page[op.Key%size]
	}
	return 1 + rng.Int64N(max(1, p.members.Written(op.Key)+int64(added)))
}
