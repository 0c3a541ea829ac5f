// Package defrag is active defragmentation: when it runs, and how much of the thread it takes.
package defrag

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/clock"
	"github.com/ttlsim/ttlsim/engine/internal/keyspace"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A Defragmenter passes over every key, for as long as waste is above both of its thresholds.
type Defragmenter struct {
	keys     *keyspace.Keyspace
	percent  int // of the thread; 0 unless a pass is under way
	cursor   slots.Pos
	owed     time.Duration // for keys already visited, as one in the sample stands for many
	nextLook time.Duration
}

// New returns the defragmentation of a keyspace.
func New(keys *keyspace.Keyspace) Defragmenter { return Defragmenter{keys: keys} }

// Tick takes the share of a tick that the waste calls for.
func (d *Defragmenter) Tick(hz int) {
	ks := d.keys
	switch {
	case !ks.Config.Defrag.On || !ks.Profile.CanDefragment():
		*d = New(ks)
		return
	case ks.Books.Forked:
		return
	}
	if now := ks.Clock.Reached(); now >= d.nextLook {
		d.percent, d.nextLook = max(d.percent, d.wanted()), now+time.Second
	}
	if d.percent == 0 {
		return
	}
	budget, costs := time.Duration(d.percent)*time.Second/time.Duration(100*hz), &ks.Profile.Costs
	keys, _ := ks.Keys()
	for look := costs.DefragLook.At(keys); d.owed < budget; {
		next, looked, moved := ks.Heap.Compact(d.cursor)
		d.owed += time.Duration(looked)*look + time.Duration(moved)*costs.DefragMove
		ks.Books.Stats.DefragHits += moved
		if d.cursor = next; next == 0 {
			d.percent = d.wanted()
			break
		}
	}
	took := min(d.owed, budget)
	if took == 0 {
		return
	}
	d.owed, ks.Books.Stats.DefragTime = d.owed-took, ks.Books.Stats.DefragTime+took
	if ks.Clock.Busy(clock.Defrag, took, 1); ks.Profile.Process.DefragSlice > 0 {
		ks.Clock.Split(clock.Defrag, ks.Profile.Process.DefragSlice)
	}
}

// wanted returns the per cent of the thread to take, which rises with the waste.
func (d *Defragmenter) wanted() int {
	c, p := &d.keys.Config.Defrag, d.keys.Heap.Process(d.keys.Books.Memory().Used)
	waste := p.Active - p.Allocated
	percent := 100 * float64(waste) / float64(p.Allocated)
	if waste < c.IgnoreBytes || percent < float64(c.LowerPercent) {
		return 0
	}
	along := min(1, (percent-float64(c.LowerPercent))/float64(max(c.UpperPercent-c.LowerPercent, 1)))
	return c.LeastCPUPercent + int(along*float64(max(c.MostCPUPercent-c.LeastCPUPercent, 0)))
}
