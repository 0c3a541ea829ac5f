package pool

import "testing"

func TestValuesStayPutAndNumbersAreReused(t *testing.T) {
	var p Pool[int]
	id, first := p.Take()
	*first = 7
	for range 10 * chunk {
		p.Take()
	}
	p.Give(id)
	if again, value := p.Take(); again != id || value != first || *p.At(id) != 7 {
		t.Errorf("got number %d at %p, want %d at %p", again, value, id, first)
	}
}
