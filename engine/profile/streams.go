package profile

import "slices"

// Streams describes the memory that streams take. A stream is a radix tree of nodes, each a
// listpack of some entries. The sizes were measured on real servers.
type Streams struct {
	HeaderBytes       int64
	GroupBytes        int64
	PendingOrderBytes int64 // for each pending entry, where they are also kept in order of delivery
	Preallocates      bool  // the newest node is allocated whole, and trimmed when it is full
}

// Readers is who reads a stream, and what they have yet to acknowledge.
type Readers struct{ Groups, Consumers, Pending int64 }

// A StreamLayout is how a stream's entries fall into nodes. The zero value is an empty stream.
type StreamLayout struct {
	chain
	Readers
	written    int64 // entries in the newest node, trimmed ones too
	firstMilli int64 // the time in its first entry's id
	begun      int64 // nodes, trimmed ones too
	alike      int64 // those begun in the same millisecond as the one before, whose ids differ only at the end
}

// AddEntry adds an entry of one field, whose id has that time. An entry's id is stored as its
// distance from the node's first, and the field's name once for each node.
func (s *Sizer) AddEntry(l *StreamLayout, milli int64, field, value Text) {
	const (
		nodeHeader  = 7 + 4*2 // the listpack's, and the counts of entries and fields
		entryHeader = 3 * 2   // flags, the id's sequence number, and the entry's length
	)
	items := Collections{Allocator: s.Collections.Allocator} // a listpack on every release
	if len(l.nodes) == 0 || s.StreamNodeBytes > 0 && l.last().Bytes+field.Len+value.Len >= s.StreamNodeBytes ||
		s.StreamNodeEntries > 0 && l.written >= int64(s.StreamNodeEntries) {
		if l.begun++; len(l.nodes) > 0 && milli == l.firstMilli {
			l.alike++
		}
		l.add(items.Allocator, Node{Bytes: nodeHeader + items.compactItem(field)})
		l.written, l.firstMilli = 0, milli
	}
	l.written++
	l.change(items.Allocator, l.last(), entryHeader+items.compactItem(Text{Integer: true, Number: milli - l.firstMilli})+items.compactItem(value), 1)
}

// AddNode adds a node as a dump has it, given the time at which it is loaded.
func (s *Sizer) AddNode(l *StreamLayout, milli int64, n Node) {
	l.add(s.Collections.Allocator, n)
	l.written, l.firstMilli = n.Entries, milli
}

// TrimFirst removes a stream's oldest entry. Its bytes stay until its whole node goes.
func (s *Sizer) TrimFirst(l *StreamLayout) { l.dropFirst(s.Collections.Allocator, 0) }

// StreamSize returns the size of a stream, without its key. MEMORY USAGE only guesses at the
// trees, differently in each release, so it is given the true size.
func (s *Sizer) StreamSize(l *StreamLayout) Size {
	const (
		longestPreallocation = 4096
		consumerBytes        = 96
		pendingBytes         = 24
	)
	a := s.Collections.Allocator
	inTree := a.Alloc(24) + a.Alloc(16) + 10 // for each id: the rest of it, a leaf, and its place in the parent
	bytes := s.Streams.HeaderBytes + l.size.Used + l.Nodes()*inTree + l.Groups*s.Streams.GroupBytes + l.Consumers*consumerBytes +
		l.Pending*(a.Alloc(pendingBytes)+2*inTree+s.Streams.PendingOrderBytes)
	bytes -= a.Alloc(24) * l.Nodes() * l.alike / max(l.begun, 1)
	if len(l.nodes) > 0 && s.Streams.Preallocates {
		room := int64(longestPreallocation)
		if s.StreamNodeBytes > 0 {
			room = min(room, s.StreamNodeBytes)
		}
		bytes += max(0, a.Alloc(room)-a.Alloc(l.last().Bytes))
	}
	return Size{bytes, bytes}
}

// Clone returns a layout that shares nothing with l.
func (l StreamLayout) Clone() StreamLayout { l.nodes = slices.Clone(l.nodes); return l }
