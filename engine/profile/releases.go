package profile

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Default names the profile that is used when none is given.
const Default = "redis-8.8"

const (
	defragSlice     = 500 * time.Microsecond
	systemCodeBytes = 7_400_000 // of Debian's build
)

// Each release is its predecessor plus what changed.
var (
	redis50 = Profile{
		Name: "redis-5.0", Product: "redis", Version: "5.0.14", Jemalloc: "5.1.0",
		Cycle:       Cycle{Choice: RandomDraws, RepeatAtKeys: 6, TolerancePercent: 25, RehashesTTLTable: true},
		Tables:      Tables{Bucket: ChainedEntries, ShrinkFill: 0.10, ReadsRehashTTL: true, ClusterKeyBytes: 45, ForkedFill: 5},
		Strings:     Strings{Layout: SeparateKey, RawEmbeddedUsage: true},
		Collections: Collections{Ziplist: true, RawCompactUsage: true, Hashtables: chainedTables(96)},
		Lists:       Lists{HeaderBytes: 40, NodeBytes: 32},
		Streams:     Streams{HeaderBytes: 64, GroupBytes: 152},
		Costs: Costs{
			Expire: Scaling{400, 600, 960}, Examine: Scaling{85, 90, 90}, ExpireField: Scaling{200, 310, 780}, RehashKey: Scaling{150, 170, 240},
			FreeMember: 220, ExpireMember: 80,
			EmptyBucket: 2, Cycle: 15 * time.Microsecond, Wakeup: 150 * time.Microsecond,
			ForkPage: 120, SaveKey: 650, SaveKiB: 7500, DefragLook: Scaling{420, 610, 610}, DefragMove: 670,
		},
		Process: Process{
			UncountedBytes: 200_000, UnusedBytes: 270_000, MetadataBytes: 2_410_000, CodeBytes: 6_050_000, ChildBytes: 230_000,
			CachedSlabs: 2, MostCached: 200,
			PadsLarge: true, FreesLazily: true, BuffersRewrite: true, DefragCPUPercent: [2]int{5, 75},
		},
		Dialect: Dialect{
			Lacks:          slices.Sorted(slices.Values(slices.Concat(added62, added70, added72, added74, added80, added82, added84, added88, added812, addedByValkey))),
			BacktickErrors: true, PeekingKeepsDead: true, ExistsIsUse: true,
		},
		StartupBytes: 796_000, ClusterBytes: 658_000, ClientBytes: 57_800, IdleClientBytes: 20_950, DatabaseBytes: 607, BacklogBytes: 1 << 20,
		DynamicHz: true,
	}
	redis60 = redis50.next("redis-6.0", "6.0.20", func(p *Profile) {
		p.Cycle.Choice, p.Cycle.StepsPerKey = IndexOrder, 20
		p.Cycle.RepeatAtKeys, p.Cycle.TolerancePercent, p.Cycle.Effort = 0, 10, true
		p.Dialect.gain(strings.Split("hello,set keepttl,scan type,lpos,bitfield_ro", ","))
		p.StartupBytes, p.Process.DefragCPUPercent = 803_304, [2]int{1, 25}
	})
	redis62 = redis60.next("redis-6.2", "6.2.6", func(p *Profile) {
		p.Tables.ForcedFill, p.TimedEviction = 1.618, true
		p.Streams.Preallocates, p.Strings.UsesWholeClass = true, true
		p.Dialect.gain(added62)
		p.Dialect.PeekingKeepsDead, p.Dialect.ExistsIsUse = false, false
		p.StartupBytes = 810_080
	})
	redis70 = redis62.next("redis-7.0", "7.0.12", func(p *Profile) {
		p.Tables.ClusterKeyBytes, p.Jemalloc = 16, "5.2.1"
		p.Tables.ForkPauses, p.Process.FreesLazily, p.Process.BuffersRewrite = true, false, false
		p.Process.MetadataBytes, p.Process.CodeBytes = 2_670_000, 7_000_000
		p.Strings.RawEmbeddedUsage = false
		p.Collections = Collections{Hashtables: chainedTables(56)}
		p.Lists.NodeBytes, p.Streams.HeaderBytes, p.Streams.GroupBytes = 40, 104, 160
		p.Dialect.gain(added70)
		p.Dialect.BacktickErrors = false
		p.StartupBytes, p.ClusterBytes, p.ClientBytes, p.CommandBytes = 862_456, 724_000, 22_800, 24_688
		p.IdleClientBytes, p.DatabaseBytes = 2_260, 460
	})
	redis72 = redis70.next("redis-7.2", "7.2.11", func(p *Profile) {
		p.Cycle.Choice, p.Cycle.RehashesTTLTable = ScanOrder, false
		p.Collections.SetListpack, p.Collections.Hashtables[Set].Bucket = true, ChainedInline
		p.Lists.Unchained, p.Jemalloc = true, "5.3.0"
		p.Strings.SparingSketches, p.Strings.TightSketches = true, true
		p.Dialect.gain(added72)
		p.Costs.Examine, p.Process.PadsLarge, p.Process.ExpiryWritesObject = Scaling{210, 260, 260}, false, true
		p.StartupBytes, p.ClusterBytes = 866_368, 717_000
		p.IdleClientBytes, p.DatabaseBytes = 2_360, 476
	})
	redis74 = redis72.next("redis-7.4", "7.4.7", func(p *Profile) {
		p.Cycle.StopsAtTableEnd, p.Cycle.SkipsIdleDBs, p.Cycle.PooledAvgTTL = true, true, true
		p.Tables.HeaderBytes, p.Tables.ShrinkFill, p.Tables.ShrinkOnDelete = 64, 1.0/8, true
		p.Tables.GrowsOnTick, p.Tables.RehashesAllPerTick, p.Tables.ShrinkNeedsRoom = true, true, true
		p.Tables.PerSlot, p.Tables.ClusterKeyBytes = true, 0
		p.Tables.ForkedFill, p.Process.MetadataBytes, p.Process.CodeBytes = 4, 2_840_000, 6_700_000
		p.Members.HashTTL, p.Lists.PlainNodes = true, true
		p.Dialect.Members = MemberDialect{
			ExpiredField: "expired_subkeys", ListedField: "subexpiry", LatestDeadline: 1<<46 - 1, RoundsUpAt: 1,
			NamesNegativeTime: true, ConvertsEagerly: true, TakeRoom: added74[:4],
		}
		p.Collections.ListpackExBytes, p.Collections.TTLHeader, p.Collections.TTLBytes = 32, 40, 18
		p.Costs.Expire, p.Costs.Examine = Scaling{360, 750, 1240}, Scaling{260, 295, 295}
		p.Costs.RehashKey, p.Costs.FreeMember, p.Costs.DefragLook = Scaling{210, 290, 425}, 130, Scaling{410, 760, 760}
		p.Dialect.gain(added74)
		p.StartupBytes, p.ClusterBytes = 948_608, 1_333_000
		p.DatabaseBytes, p.MostSamples = 924, 64
	})
	redis80 = redis74.next("redis-8.0", "8.0.0", func(p *Profile) {
		p.Members.OneCommand, p.Process.DefragSlice = true, defragSlice
		p.Dialect.gain(added80)
		p.Dialect.ShortCoordinates, p.Strings.TightSketches = true, false
		p.Caveat = unchecked(p)
	})
	redis82 = redis80.next("redis-8.2", "8.2.0", func(p *Profile) {
		p.Tables.Bucket, p.Tables.ReadsRehashTTL = ChainedInline, false
		p.Strings.Layout, p.Tables.SlotBytes = EmbeddedKey, [2]int64{32, 0}
		p.Dialect.gain(slices.Concat(added82, added84))
		p.Caveat = unchecked(p)
	})
	redis88 = redis82.next("redis-8.8", "8.8.0", func(p *Profile) {
		p.Cycle.DeletesAtEqual, p.Members.IndexPerSlot = true, true
		p.Collections = Collections{
			SetListpack: true, RawCompactUsage: true, ListpackExBytes: 24, TTLHeader: 32, TTLBytes: 16,
			Hashtables: [...]Hashtables{
				Hash:      {Header: Size{64, 56}, Bucket: ChainedInline, EntryUsage: 24, RawUsage: true, Packed: true},
				Set:       {Header: Size{64, 56}, Bucket: ChainedInline, EntryUsage: 24, RawUsage: true},
				SortedSet: {Header: Size{760, 752}, Bucket: ChainedInline, EntryUsage: 24, Packed: true, NodeBytes: 16},
			},
		}
		p.Costs.Expire, p.Costs.Examine, p.Costs.FreeMember = Scaling{470, 830, 1660}, Scaling{235, 320, 320}, 60
		p.Costs.RehashKey, p.Costs.DefragLook, p.Costs.DefragMove = Scaling{210, 260, 295}, Scaling{1390, 1650, 1650}, 990
		p.Process.UncountedBytes, p.Process.CodeBytes, p.Process.ExpiryWritesObject = 2_400_000, 6_200_000, false
		p.Process.CachedSlabs, p.Process.MostCached = 8, 1000
		p.Lists.HeaderBytes, p.Streams = 56, Streams{HeaderBytes: 192, GroupBytes: 208, PendingOrderBytes: 163, Preallocates: true}
		p.Dialect.FreeKeywordOrder, p.Dialect.PastSetDeletes, p.Dialect.CountsActive = true, true, true
		p.Dialect.Members.TakeRoom, p.Dialect.TimesBeforeSetting = nil, true
		p.Dialect.gain(added88)
		p.StartupBytes, p.ClusterBytes, p.ClientBytes = 710_488, 1_552_000, 2_800
		p.IdleClientBytes, p.DatabaseBytes = 2_750, 5_985
	})
	redis810 = redis88.next("redis-8.10", "8.10.0", func(p *Profile) {
		p.Cycle.FastOnEstimate, p.Caveat = true, unchecked(p)
		p.Dialect.gain([]string{"sunioncard", "sdiffcard"})
	})
	redis812 = redis810.next("redis-8.12", "8.12.0", func(p *Profile) {
		p.Members.SetTTL, p.Caveat = true, unchecked(p)
		p.Dialect.gain(added812)
		p.Strings.RawObjectUsage, p.Collections.Hashtables[Set].EntryUsage = true, 16
	})
	valkey80 = redis74.next("valkey-8.0", "8.0.1", func(p *Profile) {
		p.Product, p.ForkedFrom, p.LazyFreeDefault, p.Strings.KeyInEntry = "valkey", "7.2.4", true, true
		p.Members, p.Dialect, p.BacklogBytes = redis72.Members, redis72.Dialect, 10<<20
		p.Dialect.gain([]string{"hscan novalues"})
		p.StartupBytes, p.ClientBytes, p.IdleClientBytes = 912_216, 1_900, 1_830
		p.Collections.Hashtables[Set].EntryUsage = 4 // on average: only a member that shares its bucket has an entry
	})
	valkey91 = redis74.next("valkey-9.1", "9.1.0", func(p *Profile) {
		p.Product, p.ForkedFrom = "valkey", "7.2.4"
		p.IdleClientBytes, p.DatabaseBytes = 1_830, 8
		p.Cycle.StepsPerKey, p.EvictsByBucket = 10, true
		p.Tables = Tables{
			Bucket: SevenSlots, ShrinkFill: 0.13, ShrinkOnDelete: true, ForcedFill: 5, ForkedFill: 5, ForkPauses: true,
			RehashesAllPerTick: true, RehashPeriodShare: 0.01, PerSlot: true, SlotBytes: [2]int64{96, 96},
		}
		p.Strings.Layout, p.Strings.TightSketches = EmbeddedKeyAndValue, false
		p.Process.MetadataBytes, p.Process.CodeBytes, p.Process.DefragSlice = 2_670_000, 7_500_000, defragSlice
		p.Process.ChildFreesValues = true
		p.Members.Sampled, p.Members.Hidden, p.Members.OneCommand = true, true, true
		p.Streams.GroupBytes, p.Dialect.ScanAsksTypeFirst, p.Dialect.LagPastEndUnknown = 184, true, true
		p.Dialect.Members = MemberDialect{
			ExpiredField: "expired_fields", ListedField: "keys_with_volatile_items", LatestDeadline: math.MaxInt64, RoundsUpAt: 500,
			ChecksWordsFirst: true, ManyConditions: true, KeyConditions: true, GetExIsRead: true,
		}
		p.Collections = Collections{
			SetListpack: true, TTLBytes: 8,
			Hashtables: [...]Hashtables{
				Hash:      {Header: Size{96, 88}, Bucket: SevenSlots, Packed: true},
				Set:       {Header: Size{80, 80}, Bucket: SevenSlots},
				SortedSet: {Header: Size{736, 616}, Bucket: SevenSlots, Packed: true, NodeBytes: 17},
			},
		}
		p.Costs.Expire, p.Costs.Examine, p.Costs.DefragLook = Scaling{350, 510, 420}, Scaling{95, 180, 180}, Scaling{740, 1100, 1100}
		p.Costs.RehashKey, p.Costs.FreeMember, p.Costs.RescanBucket = Scaling{75, 75, 75}, 40, 10
		p.StartupBytes, p.ClusterBytes, p.ClientBytes, p.BacklogBytes = 927_352, 1_838_000, 1_900, 10<<20
		p.Dialect.gain(slices.Concat(added80, addedByValkey, []string{"msetex", "set ifeq"}))
		p.Dialect.PastSetDeletes, p.Dialect.CountsPastExpire, p.Dialect.ChecksTimeFirst = true, true, true
		p.DynamicHz, p.LazyFreeDefault = false, true
	})
	// These two are known by how they differ from 9.1.
	valkey90 = valkey91.next("valkey-9.0", "9.0.3", func(p *Profile) {
		p.Strings.Layout, p.StartupBytes = EmbeddedKeyInALine, 903_232
		p.Collections.Hashtables[SortedSet].Packed, p.Collections.Hashtables[SortedSet].NodeBytes = false, 24
	})
	valkey81 = valkey90.next("valkey-8.1", "8.1.0", func(p *Profile) {
		p.Members, p.Dialect, p.Caveat = valkey80.Members, valkey80.Dialect, unchecked(p)
	})
	valkey92 = valkey91.next("valkey-9.2", "9.2.0", func(p *Profile) {
		p.Caveat = "valkey-9.2 is taken to be 9.1, though its small hashes with field TTLs take less memory; it is not checked against a running server"
	})

	releases = []Profile{redis50, redis62, redis70, redis72, redis74, redis88, redis812, valkey91}
	between  = []Profile{redis60, redis80, redis82, redis810, valkey80, valkey81, valkey90, valkey92}
	// alike lists the releases that do not differ from a profile in anything that is modelled.
	alike = map[string]Profile{"redis-8.4": redis82, "redis-8.6": redis88, "valkey-7.2": redis72}
)

func unchecked(p *Profile) string {
	return p.Name + " follows the source and published figures; it is not checked against a running server"
}

// chainedTables is the layout up to Redis 7, given the size of a table's header.
func chainedTables(header int64) [SortedSet + 1]Hashtables {
	const skiplistHeader = 688
	table := Hashtables{Header: Size{header, header}, EntryUsage: entryBytes}
	sorted := Hashtables{Header: table.Header.plus(skiplistHeader), EntryUsage: entryBytes, NodeBytes: 24}
	return [...]Hashtables{Hash: table, Set: table, SortedSet: sorted}
}

func (p Profile) next(name, version string, change func(*Profile)) Profile {
	p.Name, p.Version, p.Caveat = name, version, ""
	change(&p)
	return p
}

// All returns the main profiles, each product's oldest first. Find also knows the releases between them.
func All() []Profile { return slices.Clone(releases) }

// Names returns the names of the main profiles.
func Names() []string {
	var names []string
	for _, p := range releases {
		names = append(names, p.Name)
	}
	return names
}
