package play

import (
	"context"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

// A Watcher looks at the server at times of its choosing. Looking never changes a run.
type Watcher interface {
	// NextLook returns when it next wants to, since time 0.
	NextLook() time.Duration
	Look()
}

// Options says how to play a scenario out.
type Options struct {
	Watcher  Watcher
	Ahead    bool // another core makes the requests
	Progress func(work float64)
}

// PauseEvery is the longest stretch of virtual time between checks for cancellation.
const PauseEvery = 2 * time.Second

// A session is one playing of the whole scenario.
type session struct {
	*Player
	Options
	ctx    context.Context
	replay *replay // may be nil

	// Times since time 0 at which generated requests give way to something else.
	nextStop, nextPause time.Duration
}

// PlayOut plays the scenario to its end.
func (p *Player) PlayOut(ctx context.Context, o Options) (err error) {
	// Nothing else happens until the preload is in.
	s := &session{Player: p, Options: o, ctx: ctx, nextStop: model.Forever, nextPause: -p.plan.Warmup}
	for i := range p.clients {
		if c := &p.clients[i]; c.Replay != nil {
			if s.replay, err = startReplay(ctx, c, o.Ahead); err != nil {
				return err
			}
			defer s.replay.stop()
		}
	}
	requests := traffic.New(p.start, traffic.Options{Seed: p.seed, Warmup: p.plan.Warmup, Strides: p.plan.Strides})
	for ops := range blocks(requests.Next, o.Ahead) {
		if err := s.playAll(ops); err != nil {
			return err
		}
	}
	if err = s.stopsThrough(p.start.Duration); err == nil {
		p.Engine.AdvanceTo(p.zero + p.start.Duration)
	}
	return err
}

// playAll plays a block of requests.
func (s *session) playAll(ops []traffic.Op) error {
	s.Progress(float64(len(ops)))
	for len(ops) > 0 {
		batch := ops[:min(len(ops), prefetchOps)]
		ops = ops[len(batch):]
		keys := s.prefetch(batch)
		for i := 0; i < len(batch); i++ {
			op := &batch[i]
			if (op.Kind == traffic.Write || op.Kind == traffic.Preload) && i+3 < len(batch) && batch[i+3].Index == op.Index && batch[i+3].Kind == op.Kind {
				if n := s.writeRun(batch[i:], keys[i:], s.nextStop); n > 0 {
					i += n - 1
					continue
				}
			}
			if op.At >= s.nextStop {
				if err := s.stopsThrough(op.At); err != nil {
					return err
				}
			}
			s.Engine.AdvanceTo(s.zero + op.At)
			s.play(op, keys[i])
			if op.Kind == traffic.Loaded {
				s.planStop()
			}
		}
		if s.hasMembers && s.ctx.Err() != nil {
			break
		}
	}
	return s.ctx.Err()
}

func (s *session) planStop() {
	s.nextStop = max(-s.plan.Warmup, min(s.Watcher.NextLook(), s.nextPause, s.replay.nextAt()))
}

// stopsThrough makes every stop up to and including t.
func (s *session) stopsThrough(t time.Duration) error {
	for ; s.nextStop <= t; s.planStop() {
		s.Engine.AdvanceTo(s.zero + s.nextStop)
		switch look := s.Watcher.NextLook(); {
		case look <= s.nextStop:
			s.Watcher.Look()
		case s.nextPause > s.nextStop:
			played, err := s.replay.playBefore(min(t+1, look, s.nextPause))
			if s.Progress(scale.WorkPerRow * float64(played)); err != nil {
				return err
			}
		default:
			s.nextPause += PauseEvery
			s.Progress(s.plan.IdleWork * PauseEvery.Seconds())
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
