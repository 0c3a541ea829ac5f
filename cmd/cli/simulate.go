package cli

import (
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/pbnjay/memory"
	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/ttlsim/ttlsim/sim"
)

// simulation is the flags that say how to simulate.
type simulation struct{ sim.Options }

func (s *simulation) register(c *cobra.Command, defaultRuns string) {
	addSeed(c, &s.Seed)
	addFlag(c, &s.Runs, "runs", "number", defaultRuns, "runs to combine into means and 5-95% ranges", countBetween(1, sim.MaxRuns))
}

func (s *simulation) registerScale(c *cobra.Command) {
	addFlag(c, &s.Scale, "scale", "auto|K", "auto", "simulate one key in K", func(text string) (int64, error) {
		if strings.EqualFold(text, "auto") {
			return 0, nil
		}
		return countBetween[int64](1, sim.MaxScale)(text)
	})
}

// with runs a job with the options, under a progress bar.
func (s *simulation) with(job func(sim.Options) error) error {
	o := s.Options
	o.MaxBytes = availableMemory()
	bar := newProgress("simulating")
	defer bar.close()
	o.Progress = bar.add
	return job(o)
}

// availableMemory returns the machine's memory, or GOMEMLIMIT if that is less.
func availableMemory() int64 {
	limit := debug.SetMemoryLimit(-1)
	if total := int64(memory.TotalMemory()); total > 0 {
		return min(limit, total/10*9)
	}
	return limit
}

// A progress bar appears on a terminal once a job has taken long enough to wonder about.
type progress struct {
	mu       sync.Mutex
	label    string
	showFrom time.Time
	done     float64
	display  *mpb.Progress
	bar      *mpb.Bar
}

const progressSteps = 1000

func newProgress(label string) *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &progress{label: label, showFrom: time.Now().Add(time.Second)}
}

func (p *progress) add(share float64) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	before := int64(p.done * progressSteps)
	p.done += share
	steps := min(int64(p.done*progressSteps), progressSteps-1)
	if steps <= before || time.Now().Before(p.showFrom) {
		return
	}
	if p.bar == nil {
		p.display = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(50))
		p.bar = p.display.AddBar(progressSteps,
			mpb.PrependDecorators(decor.Name(p.label)),
			mpb.AppendDecorators(decor.Percentage(), decor.Name("  "), decor.Elapsed(decor.ET_STYLE_GO)))
	}
	p.bar.SetCurrent(steps)
}

func (p *progress) close() {
	if p != nil && p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
