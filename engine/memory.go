package engine

type memory struct {
	used   int64
	base   int64
	tables int64
	peak   int64
}

// Memory is used_memory and its parts. What is left, Used - Base - Tables, is keys and values.
type Memory struct {
	Used   int64
	Base   int64 // the empty server and its clients
	Tables int64 // the keyspace's hash tables
}

// Overhead returns the memory that belongs to no key.
func (m Memory) Overhead() int64 { return m.Base + m.Tables }

// Memory returns the memory in use now.
func (e *Engine) Memory() Memory { return Memory{e.memory.used, e.memory.base, e.memory.tables} }

// AddBaseMemory accounts for memory that belongs to no key and no table.
func (e *Engine) AddBaseMemory(bytes int64) {
	e.charge(bytes)
	e.memory.base += bytes
}

// PeakMemory returns the highest used_memory so far. If that is now, OnPeak hears of it.
func (e *Engine) PeakMemory() int64 {
	e.notePeak()
	return e.memory.peak
}

// charge changes used_memory. It comes before any other bookkeeping for the change, so that
// OnPeak sees the peak whole.
func (e *Engine) charge(bytes int64) {
	if bytes < 0 {
		e.notePeak()
	}
	e.memory.used += bytes
}

func (e *Engine) notePeak() {
	if e.memory.used > e.memory.peak {
		e.newPeak()
	}
}

func (e *Engine) newPeak() {
	e.memory.peak = e.memory.used
	if e.onPeak != nil {
		e.onPeak()
	}
}

// hasRoomFor reports whether that many more bytes stay within maxmemory.
func (e *Engine) hasRoomFor(bytes int64) bool {
	return e.config.MaxMemoryBytes == 0 || e.memory.used+bytes <= e.config.MaxMemoryBytes
}
