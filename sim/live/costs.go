package live

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/sim"
)

// Costs is what a server's work takes on this machine.
type Costs struct {
	Each map[string]time.Duration // by its name in a scenario
	// Doubt is the largest factor between the median and any one measurement of deleting.
	Doubt float64
}

// Lines returns the costs as a scenario has them, or nil if there are none.
func (c Costs) Lines() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Each)) {
		lines = append(lines, fmt.Sprintf("  %s: %dns", name, c.Each[name]))
	}
	if lines == nil {
		return nil
	}
	return append([]string{"costs:"}, lines...)
}

// Fill puts the costs into a scenario.
func (c Costs) Fill(doc *model.Document) (*model.Document, error) {
	var set []string
	for _, name := range slices.Sorted(maps.Keys(c.Each)) {
		set = append(set, fmt.Sprintf("costs.%s=%dns", name, c.Each[name]))
	}
	return doc.With("", set...)
}

const costRepeats = 3

// MeasureCosts times each kind of work by itself, on a server of its own with about as many keys
// as the scenario's. It leaves out the costs that the scenario sets, and measures nothing on a
// release whose INFO does not time the cycle.
func MeasureCosts(ctx context.Context, s *model.Scenario, b Binary) (Costs, error) {
	if !s.Profile.Cycle.Effort {
		return Costs{}, nil
	}
	result, err := sim.Run(ctx, s, sim.Options{FullWork: 20e6})
	if err != nil {
		return Costs{}, err
	}
	server, err := b.Start(ctx, "lazyfree-lazy-user-del no")
	if err != nil {
		return Costs{}, err
	}
	defer server.Stop()
	held := result.Summary.Mean.Peak
	most := &s.Workloads[slices.Index(held.Workloads, slices.MaxFunc(held.Workloads, func(a, b sim.Holding) int { return int(a.Keys - b.Keys) }))]
	t := &timer{Server: server, ctx: ctx, binary: b, keys: int64(min(max(held.DBSize, 100_000), 2_000_000)), value: strings.Repeat("x", int(min(dist.Mean(most.Value), 256)))}
	costs := Costs{Each: map[string]time.Duration{}, Doubt: 1}
	measure := func(name string, once func() float64) float64 {
		if s.Source.Get("costs."+name) != "" {
			return float64(*s.Profile.Costs.Named()[name][0])
		}
		times := make([]float64, costRepeats)
		for i := range times {
			times[i] = max(once(), 1)
			t.do("FLUSHALL", "SYNC")
		}
		slices.Sort(times)
		median := times[costRepeats/2]
		if costs.Each[name] = time.Duration(median + 0.5); strings.HasPrefix(name, "expire") {
			costs.Doubt = max(costs.Doubt, median/times[0], times[costRepeats-1]/median)
		}
		return median
	}
	expire := measure("expire", t.expire)
	measure("examine", func() float64 { return t.examine(expire) })
	measure("rehash-key", func() float64 { return t.rehash(&s.Profile.Tables) })
	if s.HasMembers() {
		measure("free-member", t.freeMember)
	}
	if s.Profile.Members.Sampled && slices.ContainsFunc(s.Workloads, func(w model.Workload) bool { return w.HasMemberTTL() }) {
		each := measure("expire-member", func() float64 { return t.expireMember(most.Members) })
		measure("rescan-bucket", func() float64 { return t.rescan(each) })
	}
	if s.Forks() {
		measure("fork-page", t.forkPage)
	}
	if i := slices.IndexFunc(s.Phases(), func(p model.Phase) bool { return p.Config.Defrag.On }); i >= 0 {
		limits := s.Phases()[i].Config.Defrag
		percent := int(math.Ceil(math.Sqrt(float64(limits.LeastCPUPercent * limits.MostCPUPercent))))
		look := measure("defrag-look", func() float64 { return t.defragment(percent, false, 0) })
		measure("defrag-move", func() float64 { return t.defragment(percent, true, look) })
	}
	return costs, t.err
}

// A timer times work on a server, in nanoseconds. It keeps the first error.
type timer struct {
	*Server
	ctx    context.Context
	binary Binary
	keys   int64
	value  string
	err    error
}

func (t *timer) do(words ...any) {
	if t.err == nil {
		t.err = t.Do(t.ctx, words...).Err()
	}
}

func (t *timer) field(name string) float64 {
	fields, err := t.Fields(t.ctx)
	n, _ := strconv.ParseFloat(fields[name], 64)
	if t.err == nil {
		t.err = err
	}
	return n
}

func (t *timer) wait(what string, holds func() bool) {
	if t.err == nil {
		t.err = until(t.ctx, what, holds)
	}
}

// each runs a Lua statement for i from 1 to n, with v as the value.
func (t *timer) each(n int64, statement string) {
	const atOnce = 50_000
	for from := int64(1); from <= n; from += atOnce {
		t.do("EVAL", "local v = ARGV[3] for i = tonumber(ARGV[1]), tonumber(ARGV[2]) do "+statement+" end return 1", 0, from, min(from+atOnce-1, n), t.value)
	}
}

func (t *timer) settle() {
	t.do("CONFIG", "SET", "hz", 500)
	t.wait("rehashing", func() bool { return t.rehashed(t.ctx, t.binary, 0) })
	t.do("CONFIG", "SET", "hz", 10)
}

// cycleTime loads data while the cycle is off, and returns the cycle's time until at most that many keys are left.
func (t *timer) cycleTime(left int64, load func()) float64 {
	t.do("DEBUG", "SET-ACTIVE-EXPIRE", 0)
	load()
	t.settle()
	before := t.field("expire_cycle_cpu_milliseconds")
	t.do("DEBUG", "SET-ACTIVE-EXPIRE", 1)
	t.wait("expiry", func() bool { return t.DBSize(t.ctx).Val() <= left })
	return 1e6 * (t.field("expire_cycle_cpu_milliseconds") - before)
}

func (t *timer) expire() float64 {
	return t.cycleTime(0, func() { t.each(t.keys, "redis.call('SET', 'key:' .. i, v, 'PX', 1)") }) / float64(t.keys)
}

// examine times one sweep of a table in which a fifth of the keys are dead. At the most effort
// the cycle goes on for as long as it finds any.
func (t *timer) examine(expire float64) float64 {
	dead := t.keys / 5
	t.do("CONFIG", "SET", "active-expire-effort", 10)
	took := t.cycleTime(t.keys-dead+dead/200, func() { t.each(t.keys, "redis.call('SET', 'key:' .. i, v, 'PX', i % 5 == 0 and 1 or 86400000)") })
	t.do("CONFIG", "SET", "active-expire-effort", 1)
	return (took - float64(dead)*expire) / float64(t.keys-dead)
}

// rehash fills a table until it starts to double. The timer then moves its keys for a known time
// in each tick.
func (t *timer) rehash(rules *profile.Tables) float64 {
	keys, hz, share := t.keys, 500, 1.0/3 // a millisecond, and then two until the next tick
	if rules.RehashPeriodShare > 0 {
		keys, hz, share = 100_000, 20, rules.RehashPeriodShare // more keys would take long, and shorter ticks overrun
	}
	keys = rules.Bucket.Grown(keys/2) * rules.Bucket.Slots()
	t.each(keys-1, "redis.call('SET', 'key:' .. i, v)")
	t.settle()
	t.do("CONFIG", "SET", "activerehashing", "no")
	t.each(2, "redis.call('SET', 'more:' .. i, v)")
	t.do("CONFIG", "SET", "hz", hz)
	time.Sleep(150 * time.Millisecond) // until the last slow tick has passed
	t.do("CONFIG", "SET", "activerehashing", "yes")
	start := time.Now()
	t.wait("rehashing", func() bool { return t.rehashed(t.ctx, t.binary, 0) })
	return share * float64(time.Since(start)) / float64(keys)
}

func (t *timer) freeMember() float64 {
	const members = 100_000
	t.each(members, "redis.call('HSET', 'hash', 'field:' .. i, 'value')")
	start := time.Now()
	t.do("DEL", "hash")
	return float64(time.Since(start)) / members
}

// timedFields loads hashes whose fields all lapse in one millisecond, and waits for that.
func (t *timer) timedFields(fields, eachHash int64) {
	t.each(fields, fmt.Sprintf("redis.call('HSET', 'hash:' .. math.floor((i - 1) / %d), 'field:' .. i, 'value')", eachHash))
	deadline := time.Now().Add(time.Duration(fields) * 8 * time.Microsecond)
	t.each(fields, fmt.Sprintf("redis.call('HPEXPIREAT', 'hash:' .. math.floor((i - 1) / %d), '%d', 'FIELDS', 1, 'field:' .. i)", eachHash, deadline.UnixMilli()))
	if t.err == nil {
		t.err = sleepUntil(t.ctx, deadline.Add(20*time.Millisecond))
	}
}

func (t *timer) expireMember(usualMembers int64) float64 {
	const fields = 300_000
	eachHash, tables := int64(100), 1.0
	if usualMembers > profile.VectorIndexMembers {
		eachHash, tables = 200, 2
	}
	return t.cycleTime(0, func() { t.timedFields(fields, eachHash) }) / fields / tables
}

// rescan drains one large hash. Each visit takes 80 fields, after passing on average half of its
// table of deadlines.
func (t *timer) rescan(expireMember float64) float64 {
	const fields, eachVisit = 150_000, 80
	took := t.cycleTime(0, func() { t.timedFields(fields, fields) })
	return (took - fields*2*expireMember) / (fields / eachVisit * float64(profile.SevenSlots.Grown(fields)) / 2)
}

func (t *timer) forkPage() float64 {
	t.each(t.keys, "redis.call('SET', 'key:' .. i, v)")
	t.do("BGSAVE")
	t.wait("a save", func() bool { return t.field("rdb_bgsave_in_progress") == 0 })
	return 1000 * t.field("latest_fork_usec") / (t.field("used_memory_rss") / profile.PageBytes)
}

// defragment times part of a pass over packed keys, for each allocation looked at. With holes between the keys,
// it times what moving one adds to that. It takes that per cent of the thread, as short turns find the CPU's
// caches cold, and take about twice as long for each key as long ones.
func (t *timer) defragment(percent int, holes bool, look float64) float64 {
	keys := t.keys
	if holes {
		keys *= 2
	}
	if t.each(keys, "redis.call('SET', 'key:' .. i, v, 'EX', 86400)"); holes {
		t.each(keys, "if math.random() < 0.5 then redis.call('DEL', 'key:' .. i) end")
	}
	t.settle()
	t.do("CONFIG", "RESETSTAT")
	for name, value := range map[string]int{"ignore-bytes": 1, "threshold-lower": 0, "cycle-max": percent, "cycle-min": percent} {
		t.do("CONFIG", "SET", "active-defrag-"+name, value)
	}
	cpu := func() float64 { return 1e9 * (t.field("used_cpu_user") + t.field("used_cpu_sys")) }
	looked := func() float64 { return t.field("active_defrag_hits") + t.field("active_defrag_misses") }
	const enough = 100_000
	before := cpu()
	t.do("CONFIG", "SET", "activedefrag", "yes")
	t.wait("defragmentation", func() bool { time.Sleep(100 * time.Millisecond); return looked() >= enough })
	t.do("CONFIG", "SET", "activedefrag", "no")
	took := cpu() - before
	if holes {
		return (took - look*looked()) / max(t.field("active_defrag_hits"), 1)
	}
	return took / looked()
}
