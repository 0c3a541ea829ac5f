package survey

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/rdb"
)

// readKeyspace lets INFO stand in for a dump.
func (s *Survey) readKeyspace(o Options) error {
	now := s.latest()
	for _, db := range slices.Sorted(maps.Keys(now.dbs)) {
		held := Holding{Keys: int64(now.dbs[db].keys), KeysWithTTL: int64(now.dbs[db].expires)}
		s.add(held)
		s.Databases = append(s.Databases, Database{db, held})
	}
	err := s.describeServer(o, rdb.Header{})
	if err == nil {
		s.fitInfo()
	}
	return err
}

// fitInfo gives each database one workload with TTLs and one without, all with keys of one size.
func (s *Survey) fitInfo() {
	const nameLen, unknownBytes, shortTTL = 24, 200, time.Minute
	if s.Keys == 0 {
		s.assume("The files show no keys, so the scenario's workload is only a placeholder.")
		return
	}
	each := float64(unknownBytes)
	if s.ReportedMemory != nil {
		each = min(max(*s.ReportedMemory-float64(s.overhead()), 0)/float64(s.Keys), model.MaxValueBytes)
	}
	add := func(name string, db int, keys int64, ttl bool, f flow) {
		t := &tally{Keys: keys, Bytes: int64(each * float64(keys)), nameBytes: nameLen * keys}
		t.sizes.add(int64(each))
		if keys > 0 {
			s.workloads = append(s.workloads, &workload{part: part{name, groupKey{db: uint16(db), ttl: ttl}, t}, flow: f})
		}
	}
	suggested, busiest := 0.0, s.Databases[0]
	for _, db := range s.Databases {
		ttl := roundTTL(cmp.Or(2*s.latest().dbs[db.DB].avgTTLMillis, float64(assumedTTL.Milliseconds())), 100)
		rate := 1000 * float64(db.KeysWithTTL) / ttl
		add("timed", db.DB, db.KeysWithTTL, true, flow{perSecond: rate, lapsing: rate, written: dist.Fixed(ttl)})
		add("*", db.DB, db.Keys-db.KeysWithTTL, false, flow{})
		if suggested += rate; db.KeysWithTTL > busiest.KeysWithTTL {
			busiest = db
		}
	}
	s.assume("Without a dump, all keys are taken to be of one size, none dead, and written steadily with a TTL of twice avg_ttl.")
	if s.Rates != nil && s.Rates.NewKeys != nil && *s.Rates.NewKeys > 1.2*suggested+1 {
		extra := *s.Rates.NewKeys - suggested
		add("short", busiest.DB, 1, true, flow{perSecond: extra, written: dist.Fixed(shortTTL.Milliseconds())})
		s.assume(`INFO shows %s more new keys a second than that. They are the workload "short", whose TTL of %s is a guess.`, number(extra), model.FormatDuration(shortTTL))
	}
}
