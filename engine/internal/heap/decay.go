package heap

import (
	"slices"
	"time"
)

// Freed pages go back to the system along an S-curve, over ten seconds from when the allocator notices them.
// It looks after every thousand frees, and whenever its background thread wakes. So the last pages
// of a burst can wait up to ten seconds before they even start.
const (
	decayTime    = 10 * time.Second
	freesPerLook = 1000
	lookEvery    = 50 * time.Millisecond // at most
	worthWaking  = 4 << 20               // bytes due to go back; for fewer, the thread sleeps for decayTime
)

// A decay is the pages at one stage of going back.
type decay struct {
	held    int64
	noticed int64 // what was held or allowed at the last look. Pages up to that are not new, even after a purge
	granted int64 // what was allowed at the last purge, and the batches since
	batches []batch
}

type batch struct {
	at    time.Duration
	bytes int64
}

// allowed returns how much may still be held, of what has been noticed.
func (d *decay) allowed(now time.Duration) int64 {
	sum := 0.0
	for _, b := range d.batches {
		x := max(0, 1-float64(now-b.at)/float64(decayTime))
		sum += float64(b.bytes) * x * x * x * (x*(6*x-15) + 10)
	}
	return int64(sum)
}

func (d *decay) look(now time.Duration) {
	d.batches = slices.DeleteFunc(d.batches, func(b batch) bool { return now-b.at >= decayTime })
	if d.held > d.noticed {
		d.batches = append(d.batches, batch{now, d.held - d.noticed})
		d.granted += d.held - d.noticed
	}
	d.noticed = max(d.held, d.allowed(now))
}

// isDue reports whether enough of what has been noticed is to go back for the thread to wake.
func (d *decay) isDue(now time.Duration) bool {
	return d.held > worthWaking && d.granted-d.allowed(now) > worthWaking
}

// purge returns the bytes that go.
func (d *decay) purge(now time.Duration) int64 {
	d.look(now)
	d.granted = d.allowed(now)
	purged := max(d.held-d.granted, 0)
	d.held -= purged
	return purged
}

// A purger gives freed pages back.
type purger struct {
	dirty, lazy    decay
	looked, wakeAt time.Duration
	frees          int64 // since the last look
}

// beforeFrees is called with the pages as they were before the frees that have just been counted.
func (p *purger) beforeFrees(now time.Duration) {
	if p.frees >= freesPerLook && now >= p.looked+lookEvery {
		p.dirty.look(now)
		p.looked, p.frees = now, 0
	}
}

// sleeps reports whether only more frees could give it anything to do now.
func (p *purger) sleeps(now time.Duration) bool {
	return now < p.wakeAt && p.frees < freesPerLook && max(p.dirty.held, p.lazy.held) <= worthWaking
}

// run wakes the thread if it is time to. Pages that are freed lazily then go through a second decay.
func (p *purger) run(now time.Duration, lazily bool) {
	if now < p.wakeAt && !p.dirty.isDue(now) && !p.lazy.isDue(now) {
		return
	}
	if purged := p.dirty.purge(now); lazily {
		p.lazy.held += purged
	}
	p.lazy.purge(now)
	p.wakeAt = now + decayTime
}
