package slots

import "github.com/ttlsim/ttlsim/engine/internal/clock"

// The Meta of a key or a member is its deadline above a tag, so that one comparison with the time
// tells whether it is dead.
const (
	// TagBits is the width of the tag.
	TagBits = 20
	// Farthest stands for no deadline. It is in the year 2527; any later one must be kept elsewhere.
	Farthest = clock.Millis(1<<(64-TagBits) - 1)
)

// MetaAt returns the least Meta with that deadline.
func MetaAt(deadline clock.Millis) uint64 { return uint64(min(max(deadline, 0), Farthest)) << TagBits }

// Timed returns the slot of an item with a deadline, or with clock.Never.
func Timed(pos Pos, deadline clock.Millis, tag uint32) Slot {
	if deadline != clock.Never {
		deadline = min(deadline, Farthest-1)
	}
	return Slot{pos, MetaAt(deadline) | uint64(tag)}
}

// Deadline returns a timed item's deadline, or Farthest.
func (s Slot) Deadline() clock.Millis { return clock.Millis(s.Meta >> TagBits) }

// HasTTL reports whether a timed item has a deadline.
func (s Slot) HasTTL() bool { return s.Deadline() != Farthest }

// Tag returns a timed item's tag.
func (s Slot) Tag() uint32 { return uint32(s.Meta & (1<<TagBits - 1)) }
