package engine

import (
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A key's stamp is the second of its last use. Under LFU it is the minute of
// its last use, above an 8-bit logarithmic count of uses.

const initialFrequency = 5

func (e *Engine) second() uint32 { return uint32(e.now / 1000) }

func (e *Engine) minute() uint16 { return uint16(e.now / 60_000) }

// frequency returns an LFU counter, less what it has lost by lying unused.
func (e *Engine) frequency(stamp uint32) uint32 {
	count, idle := stamp&0xff, uint32(e.minute()-uint16(stamp>>8))
	if idle == 0 || e.config.LFUDecayMinutes == 0 {
		return count
	}
	return count - min(count, idle/uint32(e.config.LFUDecayMinutes))
}

// Use returns the seconds since a key with an Object was last used or, under LFU, its counter.
func (en Entry) Use() int64 { return en.db.e.use(en.ref.Side().Stamp) }

func (e *Engine) use(stamp uint32) int64 {
	if e.config.Policy.Victim == config.LeastFrequent {
		return int64(e.frequency(stamp))
	}
	return int64(e.second() - stamp)
}

func (e *Engine) touch(side *slots.Side) {
	if e.config.Policy.Victim != config.LeastFrequent {
		side.Stamp = e.second()
		return
	}
	count := e.frequency(side.Stamp)
	excess := int(max(count, initialFrequency) - initialFrequency)
	if count < 255 && (excess == 0 || e.rng.IntN(1+excess*e.config.LFULogFactor) == 0) {
		count++
	}
	side.Stamp = uint32(e.minute())<<8 | count
}

func (e *Engine) stampWritten(side *slots.Side, old replaced) {
	if !old.live && e.config.Policy.Victim == config.LeastFrequent {
		side.Stamp = uint32(e.minute())<<8 | initialFrequency
		return
	}
	side.Stamp = old.stamp
	e.touch(side)
}
