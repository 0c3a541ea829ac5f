package slots

func (t *Table) newSegment(size int, depth uint8) *segment {
	var s *segment
	if last := len(t.spare) - 1; size == fullSlots && last >= 0 {
		s, t.spare = t.spare[last], t.spare[:last]
	} else {
		s = &segment{slots: make([]Slot, size)}
		if t.sided {
			s.sides = make([]Side, size)
		}
	}
	s.reset(depth)
	return s
}

func (t *Table) recycle(s *segment) {
	if len(s.slots) == fullSlots {
		t.spare = append(t.spare, s)
	}
}

// install points the directory at s, the segment for pos.
func (t *Table) install(s *segment, pos Pos) {
	first := int(s.start(pos) >> (63 - t.depth))
	for i := range 1 << (t.depth - s.depth) {
		t.dir[first+i] = s
	}
}

// grow makes room in s, the segment for pos.
func (t *Table) grow(s *segment, pos Pos) {
	for size := len(s.slots) * 2; size <= fullSlots; size *= 2 {
		if t.rebuild(s, size) {
			return
		}
	}
	t.split(s, s.start(pos), s.depth)
	t.recycle(s)
}

// rebuild moves the table's sole segment into one of another size, if it fits.
func (t *Table) rebuild(s *segment, size int) bool {
	resized := t.newSegment(size, 0)
	if _, ok := resized.fill(s, 0, End, 0); !ok {
		t.recycle(resized)
		return false
	}
	t.install(resized, 0)
	t.recycle(s)
	return true
}

// split gives each half of an interval of src a segment of its own.
func (t *Table) split(src *segment, start Pos, depth uint8) {
	depth++
	if depth > t.depth {
		dir := make([]*segment, 2*len(t.dir))
		for i := range dir {
			dir[i] = t.dir[i/2]
		}
		t.dir, t.depth = dir, depth
	}
	span := End >> depth
	for _, from := range [2]Pos{start, start + span} {
		half := t.newSegment(fullSlots, depth)
		if _, ok := half.fill(src, from, from+span, 0); ok {
			t.install(half, from)
		} else {
			t.recycle(half)
			t.split(src, from, depth)
		}
	}
}

// shrink gives up slots of s, the segment for pos, so that sweeps do not wade through them.
// A drain can leave the survivors too close together for that; then it waits until half are gone.
func (t *Table) shrink(s *segment, pos Pos) {
	s.shrinkBelow = (s.count + 1) / 2
	for s.depth > 0 {
		if s = t.merge(s, pos); s == nil {
			return
		}
	}
	t.dir, t.depth, t.spare = t.dir[:1], 0, nil
	if size := len(s.slots); size > minSlots && int(s.count) < size/8 {
		t.rebuild(s, max(minSlots, size/4))
	}
}

// merge joins s with the other half of its parent interval. It returns nil if they do not fit.
func (t *Table) merge(s *segment, pos Pos) *segment {
	span := s.span()
	start := pos &^ (2*span - 1)
	low, high := t.segmentAt(start), t.segmentAt(start+span)
	if low.depth != high.depth || low.count+high.count > fullSlots/3 {
		return nil
	}
	both := t.newSegment(fullSlots, s.depth-1)
	next, ok := both.fill(low, start, start+span, 0)
	if ok {
		_, ok = both.fill(high, start+span, start+2*span, next)
	}
	if !ok {
		t.recycle(both)
		return nil
	}
	t.install(both, start)
	t.recycle(low)
	t.recycle(high)
	return both
}
