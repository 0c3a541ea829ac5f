package books

import (
	"slices"
	"testing"
)

func TestAPeakIsHeardOfOnceAndWhole(t *testing.T) {
	b := Books{Classes: make([]ClassBook, 1), MaxMemory: 200}
	var peaks []int64
	b.OnPeak = func() { peaks = append(peaks, b.Memory().Overhead()+b.Classes[0].Bytes) }
	b.AddBase(100)
	for _, change := range []int64{30, 20, -10, -10, 10, -5, 40, -1} {
		b.AddData(0, change)
	}
	if !slices.Equal(peaks, []int64{150, 175}) || b.Peak() != 175 || !b.HasRoomFor(26) || b.HasRoomFor(27) {
		t.Errorf("peaks %v, memory %+v", peaks, b.Memory())
	}
}

func TestEachRemovalIsCountedUnderOneHeading(t *testing.T) {
	b := Books{Classes: make([]ClassBook, 1)}
	for cause := range Overwritten + 1 {
		b.CountKeys(0, cause, 1)
	}
	if want := (Stats{ExpiredKeys: 4, ExpiredKeysActive: 1, EvictedKeys: 1, DroppedKeys: 1, DeletedKeys: 3}); b.Stats != want {
		t.Errorf("%+v", b.Stats)
	}
}
