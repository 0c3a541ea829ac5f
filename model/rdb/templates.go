package rdb

import (
	"cmp"
	"strconv"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
)

// From Redis 8.10 hashes may share a template of field names. Each is read as the plain hash that it stands for.

const maxTemplateBytes = 64 << 20

func (r *reader) readTemplate() {
	id := r.length()
	r.templates[id] = r.readNames(&r.templateBytes)
}

// readNames reads a count of names, and adds their size to a total that has a limit.
func (r *reader) readNames(total *int) (names []string) {
	const overhead = 32
	*total += overhead
	for range r.counted {
		r.blob = r.bytes(r.blob)
		if names, *total = append(names, string(r.blob)), *total+len(r.blob)+overhead; *total > maxTemplateBytes {
			r.corrupt("the hash templates take more than %d MiB", maxTemplateBytes>>20)
		}
	}
	return names
}

func (r *reader) readTemplated(code byte) {
	inline, compact := code == 29 || code == 31, code <= 30
	r.Templated, r.key.Type, r.key.Encoding = true, Type(profile.Hash), profile.Hashtable
	var names []string
	switch {
	case inline && r.length() == 0:
		r.eachItem(func(text []byte, number int64) {
			names = append(names, cmp.Or(string(text), strconv.FormatInt(number, 10)))
		})
	case inline:
		names = r.readNames(new(0))
	case !compact:
		names = r.templates[r.length()]
	}
	values := 0
	emit := func(value profile.Text) {
		if values++; values <= len(names) {
			r.member = Member{Name: append(r.member.Name[:0], names[values-1]...), Value: value, Deadline: engine.Never}
			r.emit()
		}
	}
	if first := true; compact {
		r.key.Encoding = profile.Listpack
		r.eachItem(func(text []byte, number int64) {
			switch {
			case first && !inline:
				names = r.templates[uint64(number)]
			case first: // the template's number, which an inline one does not need
			case text == nil:
				emit(integerText(number))
			default:
				emit(textOf(text))
			}
			first = false
		})
	}
	for !compact && values < len(names) && r.err == nil {
		emit(r.text())
	}
	if values != len(names) || values == 0 {
		r.corrupt("a hash does not fit its template")
	}
}

func (r *reader) eachItem(visit func(text []byte, number int64)) {
	if r.blob = r.bytes(r.blob); !listpack(r.blob, visit) {
		r.corrupt("a compact hash is malformed")
	}
}
