package keyspace

import (
	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/internal/slots"
)

// A key's stamp is the second of its last use. Under LFU it is the minute of
// its last use, above an 8-bit logarithmic count of uses.

const initialFrequency = 5

func (ks *Keyspace) second() uint32 { return uint32(ks.Clock.Now() / 1000) }

func (ks *Keyspace) minute() uint16 { return uint16(ks.Clock.Now() / 60_000) }

// frequency returns an LFU counter, less what it has lost by lying unused.
func (ks *Keyspace) frequency(stamp uint32) uint32 {
	count, idle := stamp&0xff, uint32(ks.minute()-uint16(stamp>>8))
	if idle == 0 || ks.Config.LFUDecayMinutes == 0 {
		return count
	}
	return count - min(count, idle/uint32(ks.Config.LFUDecayMinutes))
}

// Use returns the seconds since a key with an Object was last used or, under LFU, its counter.
func (en Entry) Use() int64 { return en.db.ks.use(en.ref.Side().Stamp) }

// SetUse makes a key's Use that much, where keys have stamps.
func (en Entry) SetUse(use int64) {
	switch ks := en.db.ks; {
	case !en.db.stamps:
	case ks.Config.Policy.Victim == config.LeastFrequent:
		en.ref.Side().Stamp = uint32(ks.minute())<<8 | uint32(min(use, 255))
	default:
		en.ref.Side().Stamp = ks.second() - uint32(min(use, int64(ks.second())))
	}
}

func (ks *Keyspace) use(stamp uint32) int64 {
	if ks.Config.Policy.Victim == config.LeastFrequent {
		return int64(ks.frequency(stamp))
	}
	return int64(ks.second() - stamp)
}

func (ks *Keyspace) touch(side *slots.Side) {
	if ks.Config.Policy.Victim != config.LeastFrequent {
		side.Stamp = ks.second()
		return
	}
	count := ks.frequency(side.Stamp)
	excess := int(max(count, initialFrequency) - initialFrequency)
	if count < 255 && (excess == 0 || ks.Rand.IntN(1+excess*ks.Config.LFULogFactor) == 0) {
		count++
	}
	side.Stamp = uint32(ks.minute())<<8 | count
}

func (ks *Keyspace) stampWritten(side *slots.Side, old replaced) {
	if !old.live && ks.Config.Policy.Victim == config.LeastFrequent {
		side.Stamp = uint32(ks.minute())<<8 | initialFrequency
		return
	}
	side.Stamp = old.stamp
	ks.touch(side)
}

// UseOf is Use for a key that a walk has found.
func UseOf(db *DB, s slots.Slot) int64 {
	table := &db.plain
	if s.HasTTL() {
		table = &db.volatile
	}
	ref, _ := table.Find(s.Pos)
	return db.ks.use(ref.Side().Stamp)
}
