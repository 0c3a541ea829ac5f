package sim

import (
	"context"
	"slices"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/internal/metrics"
	"github.com/ttlsim/ttlsim/sim/internal/play"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A run is one scenario played once, with its measurements.
type run struct {
	player   *play.Player
	e        *engine.Engine
	scenario *model.Scenario
	warmup   time.Duration
	ledger   *metrics.Ledger
	stalls   *metrics.Stalls
	peakRSS  int64 // when used_memory peaked, which may be between ticks

	samples     []Sample
	peak, limit State
	mirror      []mirrored // what the replica holds at each sample, and at the end

	course    course
	lateGain  []float64 // the bytes that each workload gained in the last third
	lateStart lateStart

	nextSample, nextMirror, nextCourse time.Duration // since time 0
}

type mirrored struct{ keys, bytes int64 }

// An outcome is what one run came to.
type outcome struct {
	samples  []Sample
	course   course
	lateGain []float64
	summary  Summary
	limit    *State
	books    []metrics.Book
}

func newRun(s *model.Scenario, plan Plan, seed traffic.Seed) *run {
	l := metrics.NewLedger(len(s.Workloads), traffic.Zero(s), s.Duration, s.Sample)
	r := &run{scenario: s, warmup: plan.Warmup, ledger: l, samples: make([]Sample, 0, s.Rows()), nextMirror: model.Forever}
	r.stalls = metrics.NewStalls(traffic.Zero(s), time.Duration(plan.Scale)*time.Second/time.Duration(s.Config.Hz))
	r.player = play.New(s, plan, seed, engine.Options{OnRemove: l.Removed, OnPeak: r.peaked, OnFull: r.full, OnStall: r.stalls.Note})
	r.player.OnRate = r.stalls.SetRate
	r.e, l.Engine, r.player.OnRefusal = r.player.Engine, r.player.Engine, l.Refused
	if s.Replica != nil {
		r.nextMirror = -s.Replica.Delay
	}
	return r
}

func (r *run) peaked() {
	if r.e == nil { // the server is still being set up
		return
	}
	r.ledger.Mark(&r.ledger.Peak)
	r.observeState(&r.peak)
	r.peakRSS = max(r.peakRSS, r.e.Process().RSS)
}

func (r *run) full() {
	if r.e != nil && !r.ledger.Limit.Came() {
		r.ledger.Mark(&r.ledger.Limit)
		r.observeState(&r.limit)
	}
}

// NextLook returns when the next sample of the primary or the replica is due.
func (r *run) NextLook() time.Duration { return min(r.nextSample, r.nextMirror, r.nextCourse) }

// Look takes it.
func (r *run) Look() {
	if r.nextCourse < min(r.nextSample, r.nextMirror) {
		r.followCourse()
		return
	}
	if r.nextMirror <= r.nextSample {
		r.reflect()
		return
	}
	if r.nextSample == 0 && r.warmup > 0 {
		r.e.ResetStats()
		r.ledger.Forget()
		r.player.ResetCounts()
		r.peakRSS = 0
	}
	r.samples = append(r.samples, r.observe(len(r.samples)))
	r.ledger.Sampled()
	r.nextSample, r.stalls.Longest = r.nextSample+r.scenario.Sample, 0
}

// reflect notes the primary's state, which is the replica's after the delay: a replica runs no
// cycle and does not evict, and changes only as the primary tells it to.
func (r *run) reflect() {
	keys, _ := r.e.Keys()
	otherClients := r.player.Scenario().OtherClientsBytes()
	r.mirror = append(r.mirror, mirrored{keys, r.e.Memory().Used - otherClients})
	r.nextMirror = min(time.Duration(len(r.mirror))*r.scenario.Sample, r.scenario.Duration) - r.scenario.Replica.Delay
	if len(r.mirror) > r.scenario.Rows() {
		r.nextMirror = model.Forever
	}
}

// observeState fills in what the server itself knows of its state.
func (r *run) observeState(s *State) {
	memory := r.e.Memory()
	keys, withTTL := r.e.Keys()
	*s = State{
		TimeS: max(0, r.e.Time()-traffic.Zero(r.scenario)).Seconds(), Workloads: s.Workloads[:0],
		DBSize: float64(keys), KeysWithTTL: float64(withTTL),
		UsedMemory: float64(memory.Used), OverheadBytes: float64(memory.Overhead()), Process: r.observeProcess(),
	}
	s.Workloads = slices.Grow(s.Workloads, len(r.scenario.Workloads))
	for i := range r.scenario.Workloads {
		held := r.e.ClassStats(engine.Class(i))
		s.Members += float64(held.Members)
		s.Workloads = append(s.Workloads, Holding{Name: r.scenario.Workloads[i].Name, Keys: float64(held.Keys), Bytes: float64(held.Bytes), Members: float64(held.Members)})
	}
}

// observe returns the server's state and counters, without its dead.
func (r *run) observe(row int) Sample {
	stats := r.e.Stats()
	s := Sample{
		ExpiredKeys: float64(stats.ExpiredKeys), ExpiredSubkeys: float64(stats.ExpiredMembers),
		EvictedKeys: float64(stats.EvictedKeys), Hits: float64(stats.Hits), Misses: float64(stats.Misses),
		StalePerc: 100 * stats.StaleEstimate, CycleCPUMillis: millis(stats.CycleTime), TimeCapCount: float64(stats.TimeCapCount)}
	s.Busy = Busy{millis(r.stalls.Total), millis(r.stalls.Longest), float64(stats.DefragHits)}
	r.observeState(&s.State)
	for i := range r.scenario.Workloads {
		s.RejectedWrites += float64(r.player.Counts(i).Rejected)
	}
	for i := range r.e.Config().Databases {
		if db := r.e.DB(i); db.LenWithTTL() > 0 {
			s.AvgTTLMillis += float64(db.AvgTTL()) * float64(db.LenWithTTL()) / s.KeysWithTTL
		}
	}
	if r.scenario.Replica != nil {
		s.ReplicaDBSize, s.ReplicaUsedMemory = float64(r.mirror[row].keys), float64(r.mirror[row].bytes)
	}
	return s
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// playOut plays the whole scenario and closes the books. With ahead, another core makes the requests.
func (r *run) playOut(ctx context.Context, progress func(work float64), ahead bool) (outcome, error) {
	if err := r.player.PlayOut(ctx, play.Options{Watcher: r, Ahead: ahead, Progress: progress}); err != nil {
		return outcome{}, err
	}
	return r.closeBooks(), nil
}

func (r *run) closeBooks() outcome {
	r.e.PeakMemory()
	l := r.ledger
	l.Mark(&l.End)
	for dead := range r.player.Dead() {
		l.StillWaiting(dead)
	}
	for row, dead := range l.DeadAtSamples() {
		r.samples[row].setDead(dead)
	}
	r.peak.setDead(l.Peak.Dead)

	o := outcome{samples: r.samples, course: r.course, lateGain: r.lateGain, summary: r.summarize(), books: l.Books}
	o.summary.End.setDead(l.End.Dead)
	if l.Limit.Came() {
		r.limit.setDead(l.Limit.Dead)
		o.limit = &r.limit
	}
	for _, s := range [...]*State{&o.summary.End.State, &o.summary.Peak} {
		o.summary.PeakDeadKeys = max(o.summary.PeakDeadKeys, s.DeadKeys)
		o.summary.PeakDeadBytes = max(o.summary.PeakDeadBytes, s.DeadBytes)
	}
	return o
}
