package rdb

import "strings"

// skipForeign steps over a value, if it is of a type that the engine does not have.
func (r *reader) skipForeign(code byte) (_ Type, foreign bool) {
	switch {
	case code == 7:
		r.length()
		r.skipModuleData()
		return Module, true
	case code == 23 && r.valkey:
		for range r.counted {
			r.text() // a path, and then its fields
			for range r.counted {
				r.text()
				r.text()
			}
		}
		return PathHash, true
	case code == 28:
		r.skipArray()
		return Array, true
	case code == 36, code == 33 && strings.HasPrefix(r.Server+".", "redis-8.10."): // it moved when bitmaps came
		r.length()
		return Limiter, true
	case code == 33:
		r.length()
		r.text()
		return Bitmap, true
	}
	return 0, false
}

func (r *reader) skipArray() {
	elements := r.length()
	if hasInsertIndex := r.length(); hasInsertIndex != 0 {
		r.length()
	}
	for ; elements > 0 && r.err == nil; elements-- {
		r.length() // its index
		switch tag := r.length(); tag {
		case 0, 3:
			r.text()
		case 1, 2: // an integer or a double
			r.take(8)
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
