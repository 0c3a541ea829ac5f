package clock

import (
	"testing"
	"time"
)

func TestWorkDelaysTheServerButNotWhatIsDue(t *testing.T) {
	var c Clock
	c.Arrive(time.Second)
	c.Busy(Scan, 3*time.Millisecond, 10)
	if c.Arrive(time.Second + time.Millisecond); c.Now() != 1030 || c.Due() != 1001*time.Millisecond || c.Longest.Length != 3*time.Millisecond {
		t.Errorf("%+v", c)
	}
	if c.Forgive(); c.Now() != 1001 || c.Longest != (Stall{}) {
		t.Errorf("after Forgive: %+v", c)
	}
}

func TestHeldWorkIsOneStallNamedForItsLargestPart(t *testing.T) {
	var c Clock
	c.Hold()
	c.Busy(Cycle, 2*time.Millisecond, 1)
	c.Hold()
	c.Busy(Free, 5*time.Millisecond, 1)
	c.Release()
	c.Busy(Cycle, 90*time.Millisecond, 1)
	c.Split(Cycle, 3*time.Millisecond)
	if c.Release(); c.Longest.Length != 8*time.Millisecond || c.Longest.Cause != Free || c.Reached() != 97*time.Millisecond {
		t.Errorf("%+v", c)
	}
}
