package rdb

// Arrays and modules' values are types that the engine does not have. They are stepped over.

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
