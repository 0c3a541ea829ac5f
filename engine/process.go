package engine

import (
	"time"

	"github.com/ttlsim/ttlsim/engine/internal/heap"
)

type (
	// Process is memory as the allocator and the kernel see it. It means nothing unless the profile KnowsRSS.
	Process = heap.Process
	// Peaks is the highest RSS, and the highest sum of that and the pages that a child has to itself.
	Peaks = heap.Peaks
)

// Process returns the figures as they are now.
func (e *Engine) Process() Process { return e.keys.Heap.Process(e.Memory().Used) }

// Peaks returns the highest so far.
func (e *Engine) Peaks() Peaks { return e.keys.Heap.Peaks(e.Memory().Used, e.Copied()) }

// Pinned returns, for each class, the unused bytes of the slabs that its keys keep from being freed.
func (e *Engine) Pinned() []int64 { return e.keys.Heap.Pinned(len(e.keys.Books.Classes)) }

// Expect says that this many keys are about to be loaded, which spares the allocator's model some work.
func (e *Engine) Expect(keys int64) { e.keys.Heap.Expect(keys) }

// Age mixes the keys in their slabs, as on a server that has run for long, with that much fragmentation.
func (e *Engine) Age(fragmentation int64) {
	e.keys.Heap.Age(max(fragmentation-e.keys.Profile.Process.UnusedBytes, 0))
	e.keys.Heap.Settle(e.Memory().Used)
}

// InheritRSS makes RSS exceed used_memory and fragmentation by that much, until a restart.
func (e *Engine) InheritRSS(beyond int64) { e.keys.Heap.InheritRSS(e.Memory().Used, beyond) }

// Save forks a child that saves a snapshot. It runs for that long or, with 0, for as long as the data takes.
// Save reports false, and does nothing, if a child is already running.
func (e *Engine) Save(length time.Duration) bool { return e.saver.Fork(length, false) }

// RewriteLog is Save for a child that rewrites the append-only file.
func (e *Engine) RewriteLog() bool { return e.saver.Fork(0, true) }

// Forked reports whether a child is running.
func (e *Engine) Forked() bool { return e.keys.Books.Forked }

// Unsaved returns how many changes there have been since the last snapshot.
func (e *Engine) Unsaved() int64 { return e.saver.Unsaved() }

// Rewriting reports whether that child is for the append-only file.
func (e *Engine) Rewriting() bool { return e.saver.Rewriting() }

// Copied returns the memory that a running child has to itself.
func (e *Engine) Copied() int64 { return e.saver.Copied() }

// LastSaveCopied returns what Copied was when the last snapshot ended.
func (e *Engine) LastSaveCopied() int64 { return e.keys.Books.Stats.LastSaveCopied }
