package traffic

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
)

// A Drawer draws the TTLs and sizes of one workload's writes.
type Drawer struct {
	*model.Workload
	Rand  *rand.Rand
	Names Members

	zero engine.Millis

	// Most workloads have one TTL and one size, and need no draws.
	ttl  engine.Millis // 0 if it varies or there is none
	size int64         // negative if it varies
}

// NewDrawer returns the drawer of one of a scenario's workloads.
func NewDrawer(s *model.Scenario, w *model.Workload, rng *rand.Rand) Drawer {
	d := Drawer{Rand: rng, zero: engine.MillisAt(Zero(s))}
	d.Adopt(w)
	return d
}

// Adopt takes up a change to the workload.
func (d *Drawer) Adopt(w *model.Workload) {
	d.Workload, d.Names, d.ttl, d.size = w, MembersOf(w), 0, -1
	if ttl, fixed := w.TTL.(dist.Fixed); fixed && ttl != dist.None && w.Jitter == 0 && w.Align == 0 {
		d.ttl = d.After(0, float64(ttl))
	}
	if size, fixed := w.Value.(dist.Fixed); fixed {
		d.size = int64(size)
	}
}

// FixedValue reports whether all values have one size.
func (d *Drawer) FixedValue() bool { return d.size >= 0 }

// Deadline returns the deadline of a key written at now.
func (d *Drawer) Deadline(now engine.Millis) engine.Millis {
	if d.ttl > 0 {
		return now + d.ttl
	}
	return d.drawDeadline(now)
}

func (d *Drawer) drawDeadline(now engine.Millis) engine.Millis {
	return d.After(now, d.TTL.Draw(d.Rand))
}

// MemberDeadline returns the deadline of a member written at now.
func (d *Drawer) MemberDeadline(now engine.Millis) engine.Millis {
	return d.After(now, d.MemberTTL.Draw(d.Rand))
}

// After returns the deadline for a TTL in milliseconds, aligned and with its jitter.
func (d *Drawer) After(now engine.Millis, ttl float64) engine.Millis {
	if ttl > math.MaxFloat64 {
		return engine.Never
	}
	if longest := float64(model.MaxTTL / time.Millisecond); ttl > longest {
		ttl = longest
	}
	deadline := now + max(1, engine.Millis(ttl+0.5))
	if d.Align > 0 {
		step, phase := engine.MillisAt(d.Align), engine.Millis(0)
		if d.AlignNext > 0 {
			phase = (d.zero + engine.MillisAt(d.AlignNext)) % step
		}
		deadline = (deadline-phase+step-1)/step*step + phase
	}
	if d.Jitter > 0 {
		deadline += engine.Millis(d.Rand.Int64N(d.Jitter.Milliseconds() + 1))
	}
	return deadline
}

// ScoreAt returns the score of a sorted set's member that is written at now.
func (d *Drawer) ScoreAt(now engine.Millis) float64 {
	if d.Score != nil {
		return *d.Score
	}
	return float64(now)
}

// ValueLen returns the length of a value.
func (d *Drawer) ValueLen() int64 {
	if d.FixedValue() {
		return d.size
	}
	return d.drawValueLen()
}

func (d *Drawer) drawValueLen() int64 {
	size := d.Value.Draw(d.Rand)
	if size > model.MaxValueBytes {
		return model.MaxValueBytes
	}
	return int64(size + 0.5)
}
