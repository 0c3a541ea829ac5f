package play_test

import (
	"errors"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/sim/internal/play"
	"github.com/ttlsim/ttlsim/sim/internal/scale"
	"github.com/ttlsim/ttlsim/sim/traffic"
)

type blind struct{}

func (blind) NextLook() time.Duration { return model.Forever }
func (blind) Look()                   {}

func playOut(t *testing.T, text string, ahead bool) *play.Player {
	p := play.New(modeltest.Scenario(t, text), scale.Plan{Scale: 1, Strides: []int64{1}}, traffic.Seed{}, engine.Options{})
	if err := errors.Join(p.PlayOut(t.Context(), play.Options{Watcher: blind{}, Ahead: ahead, Progress: func(float64) {}}), p.Engine.Audit()); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMemberWritesGrowEachTypeUpToItsCap(t *testing.T) {
	for _, kind := range []string{"list", "zset", "stream"} {
		p := playOut(t, `{duration: 20s, workloads: [{name: a, type: `+kind+`, keys: 10, preload: 10, members: 3, member: 20, member-writes: 200, member-reads: 10, max-members: 50}]}`, false)
		if held := p.Engine.ClassStats(0); held.Keys != 10 || held.Members != 500 || p.Counts(0).MemberWrites < 3000 {
			t.Errorf("%s: %+v, %+v", kind, held, p.Counts(0))
		}
	}
}

func TestASideIndexIsCleanedByItsClient(t *testing.T) {
	p := playOut(t, `{server: 6.2, duration: 5s, workloads: [{name: a, type: set, preload: 10, members: 20, member-ttl: {mix: {1s: 1, none: 1}}, side-index: {cleanup: 2s}}]}`, false)
	if held := p.Engine.ClassStats(0); held.Keys != 10 || held.Members < 70 || held.Members > 130 || p.Counts(0).CleanupCommands != 30 {
		t.Errorf("%+v, %+v", held, p.Counts(0))
	}
}

func TestMakingRequestsOnAnotherCoreChangesNothing(t *testing.T) {
	const text = `{duration: 20s, config: {maxmemory: 3mb}, workloads: [{name: a, writes: 5000, reads: 1000, value: 100, ttl: 5s}]}`
	one, two := playOut(t, text, false), playOut(t, text, true)
	if one.Engine.Stats() != two.Engine.Stats() || one.Counts(0).Rejected == 0 {
		t.Errorf("%+v\n%+v", one.Engine.Stats(), two.Engine.Stats())
	}
}
