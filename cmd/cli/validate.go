package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/files"
	"github.com/ttlsim/ttlsim/plots/report"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/live"
	"github.com/ttlsim/ttlsim/sim/recording"
)

type validateFlags struct {
	overrides
	simulation
	output
	binary     string
	recordings []string
	costs      live.Costs // as measured
}

func validateCommand() *cobra.Command {
	var f validateFlags
	c := &cobra.Command{
		Use:   "validate FILE|EXAMPLE (--binary PATH | --recording CSV...)",
		Short: "Check a simulation against a real server",
		Long: `Check a simulation against a real server, and exit 1 unless it matches.

--binary starts that program privately, measures its CPU costs on this machine, plays the scenario
on it in wall time, and stops it.
There is no way to address a server that is already running. --recording compares with saved
runs instead. The profile follows the program's version or the recording's file name, unless
--server says otherwise.`,
		Example: `  ttlsim validate steady --duration 60s --binary /usr/bin/redis-server --out out
  ttlsim validate steady --duration 60s --recording out/redis-7.0.run1.csv`,
		Args: needs(1, 1000, "a scenario file or example"),
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case (f.binary == "") == (f.recordings == nil):
				return model.Errorf("validate", "give either --binary PATH or --recording CSV")
			case f.binary != "" && len(args) > 1:
				return model.Errorf("validate", "give one scenario; %q is one too many", args[1])
			case f.Runs < recording.MinRuns:
				return model.Errorf("--runs", "a comparison needs at least %d", recording.MinRuns)
			}
			f.recordings = append(f.recordings, args[1:]...) // a shell pattern expands to several
			return f.run(c.Context(), args[0])
		},
	}
	c.Flags().SortFlags = false
	c.Flags().StringVar(&f.binary, "binary", "", "`path` of a redis-server or valkey-server")
	c.Flags().StringArrayVar(&f.recordings, "recording", nil, "a saved real run, as a CSV `file` (repeatable)")
	f.registerForScenarios(c)
	f.simulation.register(c, "40")
	f.registerScale(c)
	f.output.register(c)
	return c
}

var serverInName = regexp.MustCompile(`(redis|valkey)-\d+\.\d+`)

func (f *validateFlags) run(ctx context.Context, name string) error {
	doc, err := readDocument(ctx, name)
	if err != nil {
		return err
	}
	var v report.Validation
	var saved []file
	if f.binary != "" {
		var r *recording.Recording
		if r, doc, err = f.record(ctx, doc); err != nil {
			return err
		}
		v.Recordings, v.Costs = append(v.Recordings, r), f.costs.Lines()
		saved = []file{f.recordingFile(r), textFile("scenario.yaml", doc.YAML())}
	} else if v.Recordings, doc, err = f.readRecordings(ctx, doc); err != nil {
		return err
	}
	s, err := doc.Scenario()
	if err != nil {
		return err
	}
	noteOnce(s.Notes...)
	for _, r := range v.Recordings {
		if err := r.Fits(s); err != nil {
			return err
		}
	}
	err = f.with(func(o sim.Options) (err error) {
		v.Result, v.Comparison, err = recording.Validate(ctx, s, v.Recordings, recording.Options{Options: o, CostDoubt: f.costs.Doubt})
		return err
	})
	if err != nil {
		return err
	}
	err = f.emit(ctx, findings{
		report: v.Report, more: saved,
		csv: file{"validation.csv", v.CSV}, json: file{"validation.json", v.JSON(report.NewStamp(version(), f.Seed))},
	})
	if err == nil && saved != nil && f.dir == "" {
		err = keepAside(ctx, saved)
	}
	switch {
	case err != nil || v.Comparison.Matches():
		return err
	case v.Comparison.Verdict() == recording.Mismatch:
		return errors.New("the simulation does not match the real server")
	}
	return errors.New("the comparison is inconclusive")
}

// recordingFile names a recording after its server, and numbers it past any already in the folder.
func (f *validateFlags) recordingFile(r *recording.Recording) file {
	for run := 1; ; run++ {
		name := fmt.Sprintf("%s.run%d.csv", serverInName.FindString(r.Name), run)
		if _, err := os.Lstat(filepath.Join(f.dir, name)); f.dir == "" || err != nil {
			return file{name, r.Write}
		}
	}
}

// keepAside saves a recording that took wall time to make, though no folder was named for it.
func keepAside(ctx context.Context, saved []file) error {
	dir, err := os.MkdirTemp(".", "ttlsim-recording-")
	if err != nil {
		return err
	}
	return (&output{dir: dir}).save(ctx, nil, saved)
}

func (f *validateFlags) readRecordings(ctx context.Context, doc *model.Document) ([]*recording.Recording, *model.Document, error) {
	var recordings []*recording.Recording
	var named []string
	for _, path := range f.recordings {
		in, err := files.Open(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		r, err := recording.Read(files.Label(path), in)
		if in.Close(); err != nil {
			return nil, nil, err
		}
		recordings = append(recordings, r)
		if server := serverInName.FindString(strings.ToLower(filepath.Base(path))); server != "" && !slices.Contains(named, server) {
			named = append(named, server)
		}
	}
	if len(named) > 1 && f.server == "" {
		return nil, nil, model.Errorf("--recording", "these are of %s; compare one server at a time", strings.Join(named, " and "))
	}
	f.server = cmp.Or(f.server, strings.Join(named, ""))
	doc, err := f.apply(doc)
	return recordings, doc, err
}

// record plays the scenario on a real server. It returns the document to simulate, which says
// how the scenario was played.
func (f *validateFlags) record(ctx context.Context, doc *model.Document) (*recording.Recording, *model.Document, error) {
	binary, err := live.Inspect(ctx, f.binary)
	if err != nil {
		return nil, nil, err
	}
	if !strings.HasPrefix(binary.Allocator, "jemalloc") {
		note("this build uses %s, and ttlsim models jemalloc; expect used_memory to differ", binary.Allocator)
	}
	f.server = cmp.Or(f.server, binary.Release)
	if doc, err = f.apply(doc); err != nil {
		return nil, nil, err
	}
	doc, notes, err := live.AsPlayed(doc, binary)
	if err != nil {
		return nil, nil, err
	}
	real, err := doc.Set("--binary", "server", binary.Release)
	if err != nil {
		return nil, nil, err
	}
	s, err := real.Scenario()
	if err == nil {
		err = affordable(ctx, doc, s)
	}
	if err != nil {
		return nil, nil, err
	}
	noteOnce(append(s.Notes, notes...)...)
	note("measuring the CPU costs of %s", binary.Release)
	if f.costs, err = live.MeasureCosts(ctx, s, binary); err == nil {
		doc, err = f.costs.Fill(doc)
	}
	if err != nil {
		return nil, nil, err
	}
	note("playing %s on %s, which takes %s and the time to load it", doc.Title(), binary.Release, model.FormatDuration(s.Duration.Round(time.Second)))
	bar := newProgress("playing")
	defer bar.close()
	r, err := live.Play(ctx, s, binary, live.Options{Seed: f.Seed, Progress: bar.add})
	return r, doc, err
}

// affordable finds what would go wrong after the wall time has been spent, or would exhaust the machine.
func affordable(ctx context.Context, simulated *model.Document, real *model.Scenario) error {
	if _, err := simulated.Scenario(); err != nil {
		return err
	}
	if err := recording.Comparable(real); err != nil {
		return err
	}
	return live.Fits(ctx, real, availableMemory()/2)
}
