package web

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ttlsim/ttlsim/cmd/internal/heapguard"
	"github.com/ttlsim/ttlsim/engine/profile"
	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/plots/report"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/film"
)

// A state is everything that the page's URL holds.
type state struct {
	Scenario  string            `json:"scenario"`
	Set       map[string]string `json:"set"`       // by the sliders
	DeadShare float64           `json:"deadShare"` // in the film
	Pinned    *state            `json:"pinned"`
}

const (
	documentName = "scenario.yaml"
	seed         = 1

	maxWorkloads, maxRows, maxDuration = 50, 20_000, 90 * model.Day
)

// Large scenarios are scaled sooner than on the command line, so that sliders keep up.
var options = sim.Options{Seed: seed, FullWork: 15e6, MaxWork: 150e6, MaxBytes: 1 << 30}

// scenario has no Files, so it cannot name any.
func (s *state) scenario() (*model.Scenario, error) {
	doc, err := model.Read(documentName, strings.NewReader(s.Scenario))
	for _, path := range slices.Sorted(maps.Keys(s.Set)) {
		if err == nil {
			doc, err = doc.Set("slider "+path, path, s.Set[path])
		}
	}
	if err != nil {
		return nil, err
	}
	if doc.Get(fmt.Sprint("workloads.", maxWorkloads)) == "" {
		if scenario, err := doc.Scenario(); err != nil || scenario.Rows() <= maxRows && scenario.Duration <= maxDuration {
			return scenario, err
		}
	}
	return nil, fmt.Errorf("the playground takes up to %d workloads, %d samples and %s; use ttlsim run for more", maxWorkloads, maxRows, model.FormatDuration(maxDuration))
}

func (s *state) simulate(ctx context.Context) (*sim.Result, error) {
	scenario, err := s.scenario()
	if err != nil {
		return nil, err
	}
	o := options
	plan, _ := sim.NewPlan(scenario, o) // Run reports any error
	o.Cause = plan.Work <= o.FullWork   // it takes a second run
	ctx, stop := heapguard.Watch(ctx, o.MaxBytes)
	defer stop()
	result, err := sim.Run(ctx, scenario, o)
	return result, cmp.Or(context.Cause(ctx), err)
}

type playground struct {
	turns  chan struct{}
	pinned atomic.Pointer[pin] // the last, which every run asks for again
}

type pin struct {
	state  *state
	result *sim.Result
}

func (p *playground) pinnedResult(ctx context.Context, s *state) (*sim.Result, error) {
	if last := p.pinned.Load(); last != nil && reflect.DeepEqual(last.state, s) {
		return last.result, nil
	}
	result, err := s.simulate(ctx)
	if err == nil {
		p.pinned.Store(&pin{s, result})
	}
	return result, err
}

// A view is what the page shows of a run.
type view struct {
	Server   string         `json:"server"`
	Tiles    []tile         `json:"tiles"`
	Verdict  []string       `json:"verdict"`
	Notes    []string       `json:"notes"`
	Sketches []plots.Sketch `json:"sketches"`
	Sliders  []slider       `json:"sliders"`
}

type tile struct {
	Label  string `json:"label"`
	Value  string `json:"value"`
	Pinned string `json:"pinned,omitempty"`
}

var tileMeasures = [][2]string{{"peak-memory", "Peak memory"}, {"dead-bytes", "Most dead memory"}, {"p50-latency", "Median reclaim latency"}, {"cpu-share", "Expiry's CPU"}}

func (p *playground) run(ctx context.Context, s *state, w io.Writer) error {
	result, err := s.simulate(ctx)
	var pinned *sim.Result
	if err == nil && s.Pinned != nil {
		pinned, err = p.pinnedResult(ctx, s.Pinned)
	}
	if err != nil {
		return err
	}
	r := report.Run(result)
	v := view{Server: result.Scenario.Profile.Name, Verdict: r.Verdict, Notes: slices.Concat(r.Assumptions, result.Scenario.Notes), Sliders: sliders(result.Scenario)}
	for _, named := range tileMeasures {
		m, _ := sim.MeasureNamed(named[0])
		t := tile{Label: named[1], Value: report.Measured(m, result)}
		if pinned != nil {
			t.Pinned = report.Measured(m, pinned)
		}
		v.Tiles = append(v.Tiles, t)
	}
	var before []plots.Figure
	if pinned != nil {
		before = plots.Run(pinned)
	}
	for i, figure := range r.Figures {
		if i < len(before) && before[i].Name == figure.Name {
			figure = figure.Beside(before[i], "Pinned:")
		}
		v.Sketches = append(v.Sketches, figure.Sketch())
	}
	return json.MarshalWrite(w, v)
}

func filmOf(_ context.Context, s *state, w io.Writer) error {
	scenario, err := s.scenario()
	if err != nil {
		return err
	}
	rules := &scenario.Profile.Cycle
	rule := fmt.Sprintf("more than %d%% of them", rules.TolerancePercent-(scenario.Config.Effort-1))
	if rules.RepeatAtKeys > 0 {
		rule = fmt.Sprintf("at least %d", rules.RepeatAtKeys)
	}
	return json.MarshalWrite(w, struct {
		film.Film
		Draws bool   `json:"draws"`
		Rule  string `json:"rule"`
	}{film.New(scenario, s.DeadShare, seed), rules.Choice == profile.RandomDraws, rule})
}

func scenarioFile(_ context.Context, s *state, w io.Writer) error {
	scenario, err := s.scenario()
	if err != nil {
		return err
	}
	text := s.Scenario // with its comments, unless a slider has changed it
	if len(s.Set) > 0 {
		text = scenario.Source.YAML()
	}
	_, err = io.WriteString(w, text)
	return err
}

func samplesFile(ctx context.Context, s *state, w io.Writer) error {
	result, err := s.simulate(ctx)
	if err != nil {
		return err
	}
	return report.SamplesCSV(result)(w)
}

func reportFile(ctx context.Context, s *state, w io.Writer) error {
	result, err := s.simulate(ctx)
	if err != nil {
		return err
	}
	r := report.Run(result)
	r.Command = fmt.Sprintf("ttlsim run %s --seed %d --scale %d", documentName, seed, result.Plan.Scale)
	return r.WriteHTML(w)
}
