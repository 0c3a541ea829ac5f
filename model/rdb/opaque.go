package rdb

import "github.com/ttlsim/ttlsim/engine/profile"

// Types that the engine does not have are stepped over, and only their size is kept. Lists follow
// their real layout. The others are rough.
const (
	listHeaderBytes, listNodeBytes = 40, 40

	streamHeaderBytes, streamNodeBytes = 200, 48
	streamOpenNodeBytes                = 4096 // the last node is allocated whole
	streamGroupBytes, pendingBytes     = 200, 70

	arrayHeaderBytes, arraySlotBytes = 150, 10
)

// OpaqueBytes returns the memory of a value whose type the engine does not have.
func (k *Key) OpaqueBytes(p *profile.Profile) int64 {
	if k.Type != List || k.nodes == 1 && p.Collections.ListListpack {
		return k.bytes
	}
	return listHeaderBytes + k.nodes*listNodeBytes + k.bytes
}

func (r *reader) skipList(code byte) {
	k := &r.key
	if k.Type, k.nodes = List, 1; code == 10 {
		k.bytes = profile.Bundled.Alloc(r.text().Len)
		return
	}
	k.nodes = 0
	for range r.counted {
		if code == 18 {
			r.length() // whether the node is packed
		}
		if length := r.text().Len; code == 1 {
			k.bytes += length + 2 // an element, which a newer server would pack
			k.nodes = 1 + k.bytes/8192
		} else {
			k.nodes, k.bytes = k.nodes+1, k.bytes+profile.Bundled.Alloc(length)
		}
	}
}

// skipStream knows what each later type code added.
func (r *reader) skipStream(code byte) {
	const idBytes = 16
	k, last := &r.key, int64(streamOpenNodeBytes)
	since := func(first byte, n int) int {
		if code < first {
			return 0
		}
		return n
	}
	skipIDs := func() {
		for range r.counted {
			r.take(idBytes)
		}
	}
	k.Type, k.bytes = Stream, streamHeaderBytes
	for range r.counted {
		r.text()
		last = profile.Bundled.Alloc(r.text().Len)
		k.bytes += streamNodeBytes + last
	}
	k.bytes += max(0, streamOpenNodeBytes-last)
	r.skipLengths(3 + since(19, 5))
	for range r.counted { // groups
		r.text()
		r.skipLengths(2 + since(19, 1))
		for range r.counted { // pending entries
			r.take(idBytes + 8)
			r.length()
			k.bytes += pendingBytes
		}
		for range r.counted { // consumers
			r.text()
			r.take(8 + since(21, 8))
			skipIDs()
			k.bytes += streamGroupBytes
		}
		if k.bytes += streamGroupBytes; code >= 27 {
			skipIDs() // entries that were handed back
		}
	}
	if code < 26 {
		return
	}
	r.skipLengths(2)
	for range r.counted { // idempotent producers
		r.text()
		for range r.counted {
			k.bytes += pendingBytes + r.text().Len
			r.skipLengths(2)
		}
	}
	r.skipLengths(2)
}

func (r *reader) skipArray() {
	r.key.Type, r.key.bytes = Array, arrayHeaderBytes
	elements := r.length()
	if hasInsertIndex := r.length(); hasInsertIndex != 0 {
		r.length()
	}
	for ; elements > 0 && r.err == nil; elements-- {
		r.key.bytes += arraySlotBytes
		r.length() // its index
		switch tag := r.length(); tag {
		case 0:
			r.key.bytes += profile.Bundled.Alloc(r.text().Len + 2)
		case 1, 2: // an integer or a double
			r.take(8)
		case 3: // short enough to fit in its slot
			r.text()
		default:
			r.corrupt("an array element has an unknown form")
		}
	}
}

// skipModuleData steps over tagged items, up to the tag that ends them.
func (r *reader) skipModuleData() {
	for tag := r.length(); tag != 0 && r.err == nil; tag = r.length() {
		switch tag {
		case 1, 2:
			r.length()
		case 3:
			r.take(4)
		case 4:
			r.take(8)
		case 5:
			r.text()
		default:
			r.corrupt("a module's data has an unknown tag")
		}
	}
}
