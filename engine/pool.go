package engine

// A pool numbers values, so that pointer-free slots can refer to them, and reuses the numbers.
// A value that is taken again is as it was left.
type pool[T any] struct {
	chunks []*[poolChunk]T
	free   []uint32
	made   uint32
}

const poolChunk = 128

func (p *pool[T]) at(id uint32) *T { return &p.chunks[id/poolChunk][id%poolChunk] }

func (p *pool[T]) take() (uint32, *T) {
	id := p.made
	if last := len(p.free) - 1; last >= 0 {
		id, p.free = p.free[last], p.free[:last]
	} else {
		if id%poolChunk == 0 {
			p.chunks = append(p.chunks, new([poolChunk]T))
		}
		p.made++
	}
	return id, p.at(id)
}

func (p *pool[T]) give(id uint32) { p.free = append(p.free, id) }
