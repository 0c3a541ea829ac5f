package heap

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
)

// Process is a server's memory as the allocator and the kernel see it. Each figure includes the last.
type Process struct {
	Allocated int64 // handed out
	Active    int64 // in pages of which some is handed out
	Resident  int64 // with freed pages that have yet to go back, and the allocator's own records
	RSS       int64 // with the program itself
}

// Peaks is the most that a process has taken, by itself and with the pages that a child has to itself.
type Peaks struct{ RSS, Footprint int64 }

// pages is what the allocator holds, as of the last tick.
type pages struct {
	active, metadata int64
	cached           int64 // of the active, what only the thread's cache keeps
	used, traffic    int64
	stirred          bool // allocations have come, gone or moved since
	purger
	peak Peaks

	inheritedWaste, inheritedRSS int64 // of a server that was already running
}

const (
	slabRecordBytes = 128
	pageRecordBytes = 8
)

// Process returns the figures for that much used_memory. It changes nothing.
func (h *Heap) Process(used int64) Process {
	p, _ := h.process(used)
	return p
}

func (h *Heap) process(used int64) (p Process, metadata int64) {
	waste, slabs := h.totals()
	p.Allocated = used + h.facts.UncountedBytes
	p.Active = p.Allocated + max(h.facts.UnusedBytes+waste, 0) + h.pages.cached
	dirty, lazy := h.pages.spareAt(p.Active)
	metadata = max(h.pages.metadata, slabs*slabRecordBytes+p.Active/profile.PageBytes*pageRecordBytes)
	p.Resident = p.Active + dirty + h.facts.MetadataBytes + metadata
	p.RSS = max(p.Resident+lazy+h.facts.CodeBytes+h.pages.inheritedRSS, 0)
	return p, metadata
}

// spareAt returns the freed pages that are still held, once growth has reused what it can.
func (p *pages) spareAt(active int64) (dirty, lazy int64) {
	dirty = p.dirty.held + p.active - active
	return max(dirty, 0), max(p.lazy.held+min(dirty, 0), 0)
}

// Tick lets time pass. Traffic is the bytes that requests have had allocated and freed so far, and copied
// what a child has to itself.
func (h *Heap) Tick(now time.Duration, used, traffic, copied int64) {
	p := &h.pages
	if !p.stirred && used == p.used && traffic == p.traffic && copied == 0 && p.sleeps(now) {
		return
	}
	h.drainCache(traffic - p.traffic)
	p.stirred, p.used, p.traffic, p.cached = false, used, traffic, h.keptByCache()
	if p.beforeFrees(now); p.wakeAt == 0 { // the thread is anywhere in its sleep
		p.wakeAt = now + time.Duration(h.rand.Int64N(int64(decayTime)))
	}
	process, metadata := h.process(used)
	p.peak = h.peaksWith(process, copied)
	p.dirty.held, p.lazy.held = p.spareAt(process.Active)
	p.active, p.metadata = process.Active, metadata
	p.run(now, h.facts.FreesLazily)
}

// Peaks returns the most so far, now included.
func (h *Heap) Peaks(used, copied int64) Peaks { return h.peaksWith(h.Process(used), copied) }

func (h *Heap) peaksWith(now Process, copied int64) Peaks {
	return Peaks{max(h.pages.peak.RSS, now.RSS), max(h.pages.peak.Footprint, now.RSS+copied)}
}

// ForgetPeaks starts them afresh.
func (h *Heap) ForgetPeaks() { h.pages.peak = Peaks{} }

// Settle makes it as if all that was freed had gone back.
func (h *Heap) Settle(used int64) {
	h.pages.purger, h.pages.peak, h.pages.cached = purger{}, Peaks{}, h.keptByCache()
	h.pages.active = h.Process(used).Active
}

// InheritRSS makes RSS exceed used_memory and the waste by that much, until a restart.
func (h *Heap) InheritRSS(used, beyond int64) {
	h.Settle(used)
	h.pages.inheritedRSS += used + h.facts.UnusedBytes + h.Waste() + beyond - h.Process(used).RSS
}
