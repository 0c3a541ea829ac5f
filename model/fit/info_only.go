package fit

import (
	"cmp"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/model/survey/census"
)

// fitInfo is for files without a dump. It gives each database one workload with TTLs and one without,
// all with keys of one size.
func (f *fitter) fitInfo() {
	const nameLen, unknownBytes, shortTTL = 24, 200, time.Minute
	if f.Keys == 0 {
		f.claim(model.Claim{Of: "keys", Basis: model.Unknown, Affects: model.MeasureNames, Capture: "Import INFO ALL, or a dump."},
			"The files show no keys, so the scenario's workload is only a placeholder.")
		return
	}
	each := float64(unknownBytes)
	if used := f.Reported("used_memory"); used != nil {
		each = min(max(*used-float64(f.Overhead(f.Source)), 1)/float64(f.Keys), model.MaxValueBytes)
	}
	add := func(family string, db int, keys int64, life lifetimes) *cohort {
		bytes := max(1, int64(each*float64(keys)))
		t := &census.Tally{Holding: census.Holding{Keys: keys, Bytes: bytes}, FreshBytes: bytes, NameBytes: nameLen * keys}
		t.Values.Lengths.Add(int64(each), 1)
		c := &cohort{Part: census.Part{Family: family, Group: census.Group{DB: uint16(db), TTL: life.ttl != nil}, Tally: t}, life: life, rate: life.rate}
		if keys > 0 && len(f.cohorts) < maxMinor {
			c.slices, f.cohorts = cutSlices([]census.Part{c.Part}, t), append(f.cohorts, c)
		}
		return c
	}
	suggested, busiest := 0.0, f.Databases[0]
	for _, db := range f.Databases {
		ttl := roundTTL(cmp.Or(2*f.Info.DBs[db.DB].AvgTTLMillis, float64(census.AssumedTTL.Milliseconds())), 100)
		suggested += add("timed", db.DB, db.KeysWithTTL, lifetimes{shape: steady, ttl: dist.Fixed(ttl), rate: 1000 * float64(db.KeysWithTTL) / ttl}).rate
		lasting := add("lasting", db.DB, db.Keys-db.KeysWithTTL, lifetimes{})
		if r := f.Rates; r != nil && r.NewKeys != nil {
			before := r.First.DBs[db.DB]
			lasting.rate = max(0, float64(lasting.Keys)-before.Keys+before.Expires) / r.Seconds
		}
		if db.KeysWithTTL > busiest.KeysWithTTL {
			busiest = db
		}
	}
	claim := model.Claim{Of: "keys", Basis: model.Unknown, Affects: append([]string{"hit-ratio"}, ofDead...), Capture: captureDump}
	if f.Rates == nil || f.Rates.NewKeys == nil {
		claim.Affects = append(claim.Affects, ofMemory...)
	}
	f.claim(claim, "Without a dump, all keys are taken to be of one size, none dead, and written steadily with a TTL of twice avg_ttl.")
	if f.Rates != nil && f.Rates.NewKeys != nil && *f.Rates.NewWithTTL > 1.2*suggested+1 {
		extra := *f.Rates.NewWithTTL - suggested
		add("short", busiest.DB, 1, lifetimes{shape: steady, ttl: dist.Fixed(shortTTL.Milliseconds()), rate: extra})
		f.claim(model.Claim{Of: "short.ttl", Basis: model.Unknown, Affects: ofMemory, Capture: captureDump},
			"INFO shows %s more new keys a second than that. They are the workload short, whose TTL of %s is a guess.", number(extra), model.FormatDuration(shortTTL))
	}
	f.nameCohorts()
}
