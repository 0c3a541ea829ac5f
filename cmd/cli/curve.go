package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ttlsim/ttlsim/engine/config"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/plots/report"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/curve"
)

type curveFlags struct {
	overrides
	simulation
	output
	spec         curve.Spec
	servers, hzs []string
	kind         string
	valueBytes   int64
	members      int64
}

const maxCurves = 8 // one for each colour

func curveCommand() *cobra.Command {
	var f curveFlags
	c := &cobra.Command{
		Use:   "curve",
		Short: "Plot reclaim against the expired fraction",
		Long: `Plot reclaim against the expired fraction. At each point that fraction of the keys lapses
at once, the rest outlive the run, and nobody reads. With --type hash or set, it is all
the members of those keys that lapse.`,
		Example: "  ttlsim curve --server redis-5.0 --server redis-8.8 --out out\n  ttlsim curve --hz 10,100 --fractions 1%,20% --format csv",
		Args:    noArguments(),
		RunE: func(c *cobra.Command, _ []string) error {
			if f.kind == "string" && c.Flags().Changed("members") || f.kind == "set" && c.Flags().Changed("value") {
				return model.Errorf("--type "+f.kind, "--members is for hashes and sets, and --value for strings and hashes")
			}
			return f.run(c.Context())
		},
	}
	c.Flags().SortFlags = false
	c.Flags().StringArrayVar(&f.servers, "server", nil, serverUsage+" (repeatable)")
	complete(c, "server", profile.Names())
	c.Flags().StringArrayVar(&f.hzs, "hz", nil, "hz `values` to overlay, as in 10,100")
	f.registerSet(c)
	addFlag(c, &f.spec.Keys, "keys", "number", "100000", "keys in the database", countBetween[int64](1, 1e9))
	addFlag(c, &f.spec.After, "after", "time", "60s", "how long after the deadline to look", parseSpan)
	addFlag(c, &f.spec.Fractions, "fractions", "list", "", "expired fractions, as in 0.01,20% (default 0.01% to 100%)", parseFractions)
	addChoice(c, &f.kind, "type", "what the keys hold", "string", "hash", "set")
	addFlag(c, &f.valueBytes, "value", "size", "32", "bytes in each value", config.ParseBytes)
	addFlag(c, &f.members, "members", "number", "1", "members in each hash or set", countBetween[int64](1, 1e9))
	f.simulation.register(c, "")
	f.output.register(c)
	return c
}

func parseFractions(text string) ([]float64, error) {
	var fractions []float64
	for _, item := range splitList(text) {
		fraction, err := model.ParseShare(item)
		if err != nil {
			return nil, err
		}
		if fraction <= 0 || fraction > 1 {
			return nil, errors.New("each must be above 0 and at most 1, or 100%")
		}
		fractions = append(fractions, fraction)
	}
	slices.Sort(fractions)
	return slices.Compact(fractions), nil
}

func (f *curveFlags) run(ctx context.Context) error {
	curves, err := f.curves()
	if err != nil {
		return err
	}
	if f.spec.Fractions == nil {
		f.spec.Fractions = curve.DefaultFractions(f.spec.Keys)
	}
	if err := f.with(func(o sim.Options) error { return curve.Run(ctx, curves, f.spec, o) }); err != nil {
		return err
	}
	return f.emit(ctx, findings{
		report: func() *report.Report { return report.Curves(curves, f.spec) },
		csv:    file{"curve.csv", report.CurvesCSV(curves)},
		json:   file{"curve.json", report.CurvesJSON(curves, f.spec, report.NewStamp(version(), f.Seed))},
	})
}

// curves returns one curve for each server and hz.
func (f *curveFlags) curves() ([]curve.Curve, error) {
	kind := map[string]profile.Kind{"hash": profile.Hash, "set": profile.Set}[f.kind]
	servers, hzs := splitList(f.servers...), splitList(f.hzs...)
	if err := f.onlySettings("clients", "event-loop", "shards", "costs", "allocator"); err != nil {
		return nil, err
	}
	if servers == nil {
		servers = []string{map[profile.Kind]string{profile.Set: "redis-8.12"}[kind]}
	}
	if hzs == nil {
		hzs = []string{""}
	}
	if len(servers)*len(hzs) > maxCurves {
		return nil, model.Errorf("curve", "at most %d curves fit in one figure; give fewer servers or hz values", maxCurves)
	}
	var curves []curve.Curve
	for _, f.server = range servers {
		for _, hz := range hzs {
			s, err := f.scenario(kind, hz)
			if err != nil {
				return nil, err
			}
			label := s.Profile.Name
			if hz != "" {
				label += fmt.Sprintf(", hz %d", s.Config.Hz)
			}
			curves = append(curves, curve.Curve{Label: label, Scenario: s})
		}
	}
	return curves, nil
}

func (f *curveFlags) scenario(kind profile.Kind, hz string) (*model.Scenario, error) {
	if p, _, err := profile.Find(f.server); err == nil && kind != profile.String && !p.Members.Expire(kind) {
		return nil, model.Errorf("--server", "%s has no TTLs on %s members; choose a later release", p.Name, kind)
	}
	doc, err := curve.Document(kind, f.valueBytes, f.members)
	if err != nil {
		return nil, err
	}
	s, err := f.check(doc)
	if err == nil && s.Config.MaxMemoryBytes > 0 {
		err = model.Errorf("--set", "a curve has no maxmemory; use run or sweep for that")
	}
	if err != nil || hz == "" {
		return s, err
	}
	if doc, err = s.Source.Set("--hz", "hz", hz); err != nil {
		return nil, err
	}
	return doc.Scenario()
}
