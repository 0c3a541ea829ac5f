package sim

import (
	"context"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A run is one scenario played once, with its measurements.
type run struct {
	*player
	ctx      context.Context
	start    *model.Scenario
	plan     Plan
	ledger   *ledger
	replay   *replay // may be nil
	progress func(work float64)

	samples []Sample
	mirror  []mirrored // what the replica holds at each sample, and at the end

	// Times since time 0 at which the run stops to look. Looking never changes it.
	nextStop, nextSample, nextMirror, nextPause time.Duration
}

type mirrored struct{ keys, bytes int64 }

// An outcome is what one run came to.
type outcome struct {
	samples []Sample
	summary Summary
	limit   *State
	books   []book
}

// pauseEvery is the longest stretch of virtual time between checks for cancellation.
const pauseEvery = 2 * time.Second

func newRun(ctx context.Context, s *model.Scenario, plan Plan, seed traffic.Seed, progress func(float64)) *run {
	l := newLedger(s.WorkloadNames(), traffic.Zero(s), s.Duration, s.Sample)
	r := &run{ctx: ctx, start: s, plan: plan, ledger: l, progress: progress, samples: make([]Sample, 0, s.Rows())}
	r.player = newPlayer(s, plan, seed, engine.Options{OnRemove: l.removed, OnPeak: l.peaked, OnFull: l.full})
	l.e = r.e
	r.onReject = func(weight int64) { l.grid.harmAt(l.now()).rejected += weight }
	// Nothing is sampled until the preload is in.
	r.nextStop, r.nextPause, r.nextMirror = model.Forever, -plan.Warmup, model.Forever
	if s.Replica != nil {
		r.nextMirror = -s.Replica.Delay
	}
	return r
}

// playOut plays the whole scenario. With ahead, another core makes the requests.
func (r *run) playOut(seed traffic.Seed, ahead bool) (outcome, error) {
	for i := range r.clients {
		if c := &r.clients[i]; c.Replay != nil {
			var err error
			if r.replay, err = startReplay(r.ctx, c, ahead); err != nil {
				return outcome{}, err
			}
			defer r.replay.stop()
		}
	}
	requests := traffic.New(r.start, traffic.Options{Seed: seed, Warmup: r.plan.Warmup, Strides: r.plan.Strides})
	for ops := range blocks(requests.Next, ahead) {
		if err := r.playAll(ops); err != nil {
			return outcome{}, err
		}
	}
	return r.finish()
}

// playAll plays a block of requests.
func (r *run) playAll(ops []traffic.Op) error {

	r.progress(float64(len(ops)))
	for len(ops) > 0 {
		batch := ops[:min(len(ops), prefetchOps)]
		ops = ops[len(batch):]
		keys := r.prefetch(batch)
		for i := 0; i < len(batch); i++ {
			op := &batch[i]
			if (op.Kind == traffic.Write || op.Kind == traffic.Preload) && i+3 < len(batch) && batch[i+3].Index == op.Index && batch[i+3].Kind == op.Kind {
				if n := r.writeRun(batch[i:], keys[i:], r.nextStop); n > 0 {
					i += n - 1
					continue
				}
			}
			if op.At >= r.nextStop {
				if err := r.stopsThrough(op.At); err != nil {
					return err
				}
			}
			r.e.AdvanceTo(r.zero + op.At)
			r.play(op, keys[i])
			if op.Kind == traffic.Loaded {
				r.planStop()
			}
		}
		if r.hasMembers && r.ctx.Err() != nil {
			break
		}
	}
	return r.ctx.Err()
}

func (r *run) planStop() {
	r.nextStop = max(-r.plan.Warmup, min(r.nextSample, r.nextMirror, r.nextPause, r.replay.nextAt()))
}

// stopsThrough makes every stop up to and including t.
func (r *run) stopsThrough(t time.Duration) error {
	for ; r.nextStop <= t; r.planStop() {
		r.e.AdvanceTo(r.zero + r.nextStop)
		switch {
		case r.nextMirror <= r.nextStop:
			r.reflect()
		case r.nextSample <= r.nextStop:
			if r.nextSample == 0 && r.plan.Warmup > 0 {
				r.endWarmup()
			}
			r.samples = append(r.samples, r.observe(len(r.samples)))
			r.ledger.taken++
			r.nextSample += r.start.Sample
		case r.nextPause > r.nextStop:
			played, err := r.replay.playBefore(min(t+1, r.nextSample, r.nextMirror, r.nextPause))
			if r.progress(workPerRow * float64(played)); err != nil {
				return err
			}
		default:
			r.nextPause += pauseEvery
			r.progress(r.plan.idleWork * pauseEvery.Seconds())
			if err := r.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// reflect notes the primary's state, which is the replica's after the delay: a replica runs no
// cycle and does not evict, and changes only as the primary tells it to.
func (r *run) reflect() {
	keys, _ := r.e.Keys()
	otherClients := int64(r.scenario.Clients-1) * r.start.Profile.ClientBytes
	r.mirror = append(r.mirror, mirrored{keys, r.e.Memory().Used - otherClients})
	r.nextMirror = min(time.Duration(len(r.mirror))*r.start.Sample, r.start.Duration) - r.start.Replica.Delay
	if len(r.mirror) > r.start.Rows() {
		r.nextMirror = model.Forever
	}
}

func (r *run) endWarmup() {
	r.e.ResetStats()
	r.ledger.forget()
	for i := range r.clients {
		r.clients[i].counts = requestCounts{}
	}
}

// observe returns the server's state and counters, without its dead.
func (r *run) observe(row int) Sample {
	stats := r.e.Stats()
	s := Sample{
		ExpiredKeys: float64(stats.ExpiredKeys), ExpiredSubkeys: float64(stats.ExpiredMembers),
		EvictedKeys: float64(stats.EvictedKeys), Hits: float64(stats.Hits), Misses: float64(stats.Misses),
		StalePerc: 100 * stats.StaleEstimate, CycleCPUMillis: millis(stats.CycleTime), TimeCapCount: float64(stats.TimeCapCount)}
	r.ledger.observe(&s.State)
	for i := range r.clients {
		s.RejectedWrites += float64(r.clients[i].counts.rejected)
	}
	for i := range r.e.Config().Databases {
		if db := r.e.DB(i); db.LenWithTTL() > 0 {
			s.AvgTTLMillis += float64(db.AvgTTL()) * float64(db.LenWithTTL()) / s.KeysWithTTL
		}
	}
	if r.start.Replica != nil {
		s.ReplicaDBSize, s.ReplicaUsedMemory = float64(r.mirror[row].keys), float64(r.mirror[row].bytes)
	}
	return s
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// finish runs on to the end and closes the books.
func (r *run) finish() (outcome, error) {
	if err := r.stopsThrough(r.start.Duration); err != nil {
		return outcome{}, err
	}
	r.e.AdvanceTo(r.zero + r.start.Duration)
	r.e.PeakMemory()
	l := r.ledger
	l.mark(&l.end)
	for dead := range r.dead() {
		l.stillWaiting(dead)
	}
	l.complete(r.samples)
	l.peak.state.setDead(l.peak.dead)

	o := outcome{samples: r.samples, summary: r.summarize(), books: l.books}
	o.summary.End.setDead(l.end.dead)
	if l.limit.at != 0 {
		l.limit.state.setDead(l.limit.dead)
		o.limit = &l.limit.state
	}
	for _, s := range [...]*State{&o.summary.End.State, &o.summary.Peak} {
		o.summary.PeakDeadKeys = max(o.summary.PeakDeadKeys, s.DeadKeys)
		o.summary.PeakDeadBytes = max(o.summary.PeakDeadBytes, s.DeadBytes)
	}
	return o, nil
}

func (r *run) summarize() Summary {
	l, stats := r.ledger, r.e.Stats()
	s := Summary{
		End: r.observe(r.start.Rows()), Peak: l.peak.state,
		CreatedKeys: float64(stats.CreatedKeys), DeletedKeys: float64(stats.DeletedKeys),
		ReclaimedKeys: l.reclaimed(0), ReclaimedMembers: l.reclaimed(1),
		CPUShare:           min(1, float64(stats.CycleTime)/float64(r.start.Duration)),
		ScanCPUShare:       min(1, float64(stats.ScanTime)/float64(r.start.Duration)),
		LongestCycleMillis: millis(stats.LongestCycle), LongestStallMillis: millis(stats.LongestStall.Length),
		LongestStallCause: stats.LongestStall.Cause.String(),
	}
	l.grid.summarize(&s)
	for i := range r.clients {
		t := r.clients[i].traffic()
		t.LiveKeysEvicted = float64(l.books[i].liveEvicted)
		s.LiveKeysEvicted += t.LiveKeysEvicted
		s.Workloads = append(s.Workloads, t)
	}
	return s
}

func (c *client) traffic() Traffic {
	stats := c.e.ClassStats(c.class)
	t := Traffic{
		Name: c.Name, Hits: float64(stats.Hits), Misses: float64(stats.Misses), Rejected: float64(c.counts.rejected),
		MemberWrites: float64(c.counts.memberWrites), MemberReads: float64(c.counts.memberReads),
		MemberHits: float64(c.counts.memberHits), CleanupCommands: float64(c.counts.cleanupCommands),
	}
	if t.Unmodelled = c.counts.unmodelled; c.Type == profile.String {
		return t
	}
	// The two commands of a write can share a round trip. A read waits for one answer to ask the next.
	t.CommandsPerWrite, t.RoundTripsPerWrite, t.CommandsPerRead, t.RoundTripsPerRead = 1, 1, 1, 1
	if c.SideIndex > 0 || c.HasMemberTTL() && !c.e.Profile().Members.OneCommand {
		t.CommandsPerWrite = 2
	}
	if c.SideIndex > 0 {
		t.CommandsPerRead, t.RoundTripsPerRead = 2, 2
	}
	return t
}
