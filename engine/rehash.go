package engine

import (
	"slices"
	"time"
)

const resizeChecksPerTick = 16

// sync brings the books into line with a table that may have changed size.
func (x *index) sync(d *dict) {
	before := d.bytes
	d.measure(&x.e.profile.Tables)
	if len(x.parts) > 1 && d.buckets > 0 {
		d.bytes += x.slotBytes
	}
	x.e.charge(d.bytes - before)
	x.e.memory.tables += d.bytes - before

	switch rehashing := d.old > 0; {
	case rehashing && !d.listed:
		x.rehashing = append(x.rehashing, d)
	case d.listed && !rehashing:
		last := len(x.rehashing) - 1
		x.rehashing[slices.Index(x.rehashing, d)] = x.rehashing[last]
		x.rehashing = x.rehashing[:last]
	}
	d.listed = d.old > 0
}

// maintainTables is the tick's work on table sizes: start resizes, then help them along.
func (e *Engine) maintainTables() {
	rules := &e.profile.Tables
	budget := time.Millisecond
	if rules.RehashPeriodShare > 0 {
		budget = time.Duration(rules.RehashPeriodShare * float64(time.Second) / float64(e.Hz()))
	}
	left := budget
	for _, db := range e.inUse {
		for _, x := range db.indexes() {
			for range min(len(x.parts), resizeChecksPerTick) {
				if x.nextResize++; x.nextResize == len(x.parts) {
					x.nextResize = 0
				}
				x.resizeOnTick(&x.parts[x.nextResize])
			}
			for len(x.rehashing) > 0 && left > 0 && e.config.ActiveRehashing {
				took := x.rehashFor(x.rehashing[0], left)
				e.spend(took)
				e.noteStall(budget-left+took, RehashStall)
				if left -= took; !rules.RehashesAllPerTick {
					left = 0
				}
			}
		}
	}
}

func (x *index) resizeOnTick(d *dict) {
	rules, buckets := &x.e.profile.Tables, d.buckets
	if rules.GrowsOnTick && buckets > 0 && d.keys >= buckets {
		d.grow(rules, d.keys+1, x.e)
	} else {
		d.shrink(rules, x.e)
	}
	if d.buckets != buckets {
		x.sync(d)
	}
}

// rehashFor moves keys for at most budget, and returns the time that it took.
func (x *index) rehashFor(d *dict, budget time.Duration) time.Duration {
	costs := &x.e.profile.Costs
	d.measureStride()
	perBucket := float64(costs.EmptyBucket) + d.fill*float64(costs.RehashKey.At(x.keys))
	needed := time.Duration((float64(d.old) - d.moved) * perBucket)
	if d.keys == 0 {
		needed = 0
	}
	if needed > budget {
		d.moved += float64(budget) / perBucket
		return budget
	}
	d.old = 0
	x.sync(d)
	return needed
}

func (x *index) settle() {
	for i := range x.parts {
		d := &x.parts[i]
		d.old = 0
		x.resizeOnTick(d)
		d.old = 0
		x.sync(d)
	}
}
