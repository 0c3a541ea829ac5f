package fit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
)

// fitGrowth finds what piles up: keys without a TTL, and members of collections that stay.
func (f *fitter) fitGrowth() {
	lasting := slices.DeleteFunc(slices.Clone(f.cohorts), func(c *cohort) bool { return c.TTL || f.evicts(c) })
	switch {
	case f.EarlierSeconds > 0:
		f.compareDumps(lasting)
	case f.Rates != nil && f.Rates.NewKeys != nil:
		f.followMemory(lasting)
	case len(lasting) > 0:
		f.claim(model.Claim{Of: lasting[0].name + ".writes", Basis: model.Unknown, Affects: ofMemory, Capture: captureInfos},
			"One dump cannot show whether keys without a TTL are piling up, as those of %s could be. The scenario has them stay as they are.", lasting[0].name)
	}
}

func (f *fitter) compareDumps(lasting []*cohort) {
	for _, c := range lasting {
		keys := float64(c.Keys - c.earlier.Keys)
		if c.rate = max(0, keys) / f.EarlierSeconds; c.rate > 0 {
			f.claim(model.Claim{Of: c.name + ".writes", Basis: model.Measured}, "Between the two dumps, %s gained %s keys a second, which have no TTL.", c.name, number(c.rate))
		}
		members := float64(c.Members-c.earlier.Members) - keys*float64(c.Members)/float64(c.Keys)
		if !c.TimedMembers && members > 0.005*float64(c.Members)+0.2*math.Abs(keys)*float64(c.Members)/float64(c.Keys) {
			c.memberWrites = members / f.EarlierSeconds
			f.claim(model.Claim{Of: c.name + ".member-writes", Basis: model.Measured}, "Between the two dumps, the keys of %s gained %s members a second.", c.name, number(c.memberWrites))
		}
	}
}

// followMemory gives the keys without a TTL that two INFOs count to the families that explain the
// growth in bytes, and any further growth to a collection.
func (f *fitter) followMemory(lasting []*cohort) {
	r := f.Rates
	bytes, noise, known := f.lastingGrowth()
	grown := map[int]float64{}
	for db, now := range r.Last.DBs {
		before := r.First.DBs[db]
		grown[db] = (now.Keys - now.Expires - before.Keys + before.Expires) / r.Seconds
	}
	// Keys that come and go, or are caught between a SET and its EXPIRE, make the count swing.
	deleted, _ := r.Calls("del", "unlink", "getdel")
	for _, c := range f.cohorts {
		deleted -= c.deletions()
	}
	swing := (2 + 2*math.Sqrt(max(deleted, 0)*r.Seconds)) / r.Seconds
	maps.DeleteFunc(grown, func(_ int, keys float64) bool { return keys <= swing })
	each := 0.0
	for _, db := range slices.Sorted(maps.Keys(grown)) {
		each += grown[db]
	}
	for _, db := range slices.Sorted(maps.Keys(grown)) {
		homes := slices.DeleteFunc(slices.Clone(lasting), func(c *cohort) bool { return int(c.DB) != db })
		if roomy := slices.DeleteFunc(slices.Clone(homes), func(c *cohort) bool { return float64(c.Keys) < 0.8*grown[db]*r.Seconds }); len(roomy) > 0 {
			homes = roomy
		}
		if written := slices.DeleteFunc(slices.Clone(homes), func(c *cohort) bool {
			calls, counted := r.Calls(addingCommands[c.kind()]...)
			return counted && calls == 0
		}); len(written) > 0 {
			homes = written
		}
		if len(homes) > 0 {
			f.placeGrowth(homes, grown[db], bytes/each, noise/each)
		}
	}
	for _, c := range lasting {
		bytes -= c.rate * c.bytesEach()
		noise += 0.15 * c.rate * c.bytesEach()
	}
	if known && bytes > noise {
		f.placeMembers(bytes)
	}
}

// lastingGrowth returns the bytes a second that used_memory gained beyond tables, clients and keys
// with a TTL, and by how much that may be off.
func (f *fitter) lastingGrowth() (bytes, noise float64, known bool) {
	r := f.Rates
	if bytes, known = r.Of("used_memory"); !known {
		return 0, math.Inf(1), false
	}
	buffers, _ := r.Of("mem_clients_normal")
	tables := float64(len(r.Last.Calls)-len(r.First.Calls)) * float64(f.Source.Profile.CommandBytes)
	for _, db := range slices.Sorted(maps.Keys(r.Last.DBs)) {
		before, now, sizer := r.First.DBs[db], r.Last.DBs[db], f.Source.Sizer()
		tables += float64(sizer.TableBytes(int64(now.Keys), int64(now.Expires)) - sizer.TableBytes(int64(before.Keys), int64(before.Expires)))
	}
	// Keys with a TTL that came or went are taken to be like those that are being written.
	var sizes, weights []float64
	for _, c := range f.cohorts {
		if c.TTL {
			sizes, weights = append(sizes, float64(c.StoredBytes)/float64(c.Keys)), append(weights, c.rate+1e-9*float64(c.Keys))
		}
	}
	timed := (r.Last.Total().Expires - r.First.Total().Expires) / r.Seconds
	noise = (200<<10 + 0.002*r.Last.Numbers["used_memory"] + math.Abs(tables)/2) / r.Seconds
	if bytes -= buffers + tables/r.Seconds; sizes != nil {
		mean, variance := stat.PopMeanVariance(sizes, weights)
		deviation := math.Sqrt(max(variance, 0))
		// Families can also gain on each other while their total stays, by as much as their dead swing.
		bytes, noise = bytes-timed*mean, noise+math.Abs(timed)*(0.05*mean+deviation)+deviation*float64(f.DeadKeys)/4/r.Seconds
	}
	return bytes, noise, true
}

// placeGrowth gives new keys, of about that many bytes each, to one or two of some cohorts.
func (f *fitter) placeGrowth(homes []*cohort, keys, bytes, noise float64) {
	slices.SortStableFunc(homes, func(a, b *cohort) int { return cmp.Compare(a.bytesEach(), b.bytesEach()) })
	fitting := slices.DeleteFunc(slices.Clone(homes), func(c *cohort) bool { return math.Abs(c.bytesEach()-bytes) > noise+0.1*bytes })
	above := slices.IndexFunc(homes, func(c *cohort) bool { return c.bytesEach() > bytes })
	claim := model.Claim{Basis: model.Inferred}
	switch {
	case len(fitting) > 1:
		// One that has gathered at this pace since the server started is likelier than one that was loaded.
		away := func(c *cohort) float64 {
			return math.Abs(c.bytesEach()-bytes)/(noise+0.1*bytes) + math.Abs(math.Log(float64(c.Keys)/keys/min(f.uptime(), float64(c.Keys)/keys*3)))
		}
		homes = []*cohort{slices.MinFunc(fitting, func(a, b *cohort) int { return cmp.Compare(away(a), away(b)) })}
		claim.Basis, claim.Capture = model.Assumed, captureDumps
		for _, other := range []*cohort{fitting[0], fitting[len(fitting)-1]} {
			if other != homes[0] {
				claim.Range = append(claim.Range, append(homes[0].assign("writes", 0), other.assign("writes", keys)...))
			}
		}
	case len(fitting) == 1:
		homes = fitting
	case above > 0:
		homes = homes[above-1 : above+1]
	case above == 0:
		homes = homes[:1]
	default:
		homes = homes[len(homes)-1:]
	}
	if homes[0].rate = keys; len(homes) == 2 {
		homes[1].rate = keys * (bytes - homes[0].bytesEach()) / (homes[1].bytesEach() - homes[0].bytesEach())
		homes[0].rate -= homes[1].rate
	}
	for _, c := range homes {
		claim.Of = c.name + ".writes"
		f.claim(claim, "INFO counts %s more keys without a TTL each second. %s of them go to %s, whose size best explains the growth in bytes.", number(keys), number(c.rate), c.name)
	}
}

// addingCommands lists the commands that make a key of each type, or add members to it.
var addingCommands = map[profile.Kind][]string{
	profile.String: {"set", "setnx", "mset", "msetnx", "getset", "incr", "incrby", "decr", "decrby", "append", "setbit", "pfadd"},
	profile.Hash:   {"hset", "hmset", "hsetnx", "hsetex", "hincrby"}, profile.Set: {"sadd"}, profile.SortedSet: {"zadd", "zincrby", "geoadd"},
	profile.List: {"lpush", "rpush"}, profile.Stream: {"xadd"},
}

// placeMembers gives growth that no new key explains to the largest collections that are being added to.
func (f *fitter) placeMembers(bytes float64) {
	for _, c := range f.cohorts {
		calls, counted := f.Rates.Calls(addingCommands[c.kind()]...)
		if c.Members == 0 || c.TimedMembers || c.TTL && c.basis != model.Assumed && c.rate > 0 || counted && calls == 0 {
			continue
		}
		c.memberWrites = bytes * float64(c.Members) / float64(c.FreshBytes)
		f.claim(model.Claim{Of: c.name + ".member-writes", Basis: model.Assumed, Capture: captureDumps, Range: [][]string{c.assign("member-writes", 0)}},
			"used_memory grows by %s bytes a second more than new keys explain. That is taken to be new members of %s.", number(bytes), c.name)
		return
	}
	f.claim(model.Claim{Of: "growth", Basis: model.Unknown, Affects: ofMemory, Capture: captureDumps},
		"used_memory grows by %s bytes a second more than new keys explain, and the scenario does not. Values may be growing, or buffers.", number(bytes))
}
