package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/engine"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/plots/report"
	"github.com/ttlsim/ttlsim/sim/forecast"
)

type importFlags struct {
	overrides
	output
	scenario string
	at       time.Time
}

func importCommand() *cobra.Command {
	var f importFlags
	c := &cobra.Command{
		Use:   "import FILE...",
		Short: "Find the dead memory in a dump, and write a scenario from it",
		Long: `Find how much of a server's memory is dead, and write a scenario that carries on from there.
Give any mix of one or two RDB dumps, one or two INFO outputs, and redis.conf or CONFIG GET output.
Each is recognised by its content, and may be gzip or zstd; - is standard input. A dump and two INFO
outputs taken a minute apart give a forecast.`,
		Example: "  ttlsim import dump.rdb\n  ttlsim import dump.rdb info1.txt info2.txt redis.conf --scenario mine.yaml",
		Args:    needs(1, 100, "an RDB dump, INFO output or configuration file"),
		RunE:    func(c *cobra.Command, args []string) error { return f.run(c.Context(), args) },
	}
	c.Flags().SortFlags = false
	c.Flags().StringVar(&f.scenario, "scenario", "", "write the scenario to this new `file`")
	f.overrides.register(c)
	addFlag(c, &f.at, "at", "time", "", "when the dump was saved, if it does not say: Unix seconds, or as in 2030-01-01T00:00:00Z", parseStart)
	f.output.register(c)
	return c
}

func (f *importFlags) run(ctx context.Context, paths []string) error {
	if err := f.onlySettings("allocator", "shards", "clients"); err != nil {
		return err
	}
	o := survey.Options{Server: f.server, Set: f.set}
	if !f.at.IsZero() {
		o.At = engine.Millis(f.at.UnixMilli())
	}
	s, fitted, err := forecast.Import(ctx, paths, o)
	if err != nil {
		return err
	}
	if f.scenario != "" {
		if err := writeNew(ctx, "--scenario", f.scenario, []byte(fitted.Scenario)); err != nil {
			return err
		}
		defer note("wrote %s; try: %s", f.scenario, shellWords([]string{"ttlsim", "advise", f.scenario}))
	}
	return f.emit(ctx, findings{
		report: func() *report.Report { return report.Survey(s, fitted) },
		csv:    file{"families.csv", report.SurveyCSV(s)},
		json:   file{"import.json", report.SurveyJSON(s, fitted, report.NewStamp(version(), 0))},
		more:   []file{textFile("scenario.yaml", fitted.Scenario)},
	})
}
