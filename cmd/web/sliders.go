package web

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/dist"
	"github.com/ttlsim/ttlsim/plots/human"
)

// A slider moves between stops, each of which sets some of the scenario's fields.
type slider struct {
	Label string `json:"label"`
	Value string `json:"value"` // which need not be at a stop
	At    int    `json:"at"`
	Stops []stop `json:"stops"`
}

type stop struct {
	Label string            `json:"label"`
	Set   map[string]string `json:"set"`
}

func newSlider(label string, now float64, values []float64, show func(float64) string, set func(float64) map[string]string) slider {
	s, distance := slider{Label: label, Value: show(now)}, func(v float64) float64 { return math.Abs(math.Log(v / max(now, 1e-9))) }
	for i, v := range values {
		if s.Stops = append(s.Stops, stop{show(v), set(v)}); distance(v) < distance(values[s.At]) {
			s.At = i
		}
	}
	return s
}

// oneTwoFive returns 1, 2, 5, 10, ... times from, up to a limit.
func oneTwoFive(from, to float64) (values []float64) {
	for ten := from; ten < to*0.99; ten *= 10 {
		values = append(values, ten, 2*ten, 5*ten)
	}
	return append(values, to)
}

func setting(path, unit string) func(float64) map[string]string {
	return func(v float64) map[string]string { return map[string]string{path: fmt.Sprintf("%.0f%s", v, unit)} }
}

var ttlSeconds = []float64{1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400, 7 * 86400}

const maxSlidWorkloads = 3

func sliders(s *model.Scenario) []slider {
	all := []slider{newSlider("hz", float64(s.Config.Hz), []float64{1, 2, 5, 10, 20, 30, 50, 100, 200, 500}, human.Count, setting("hz", ""))}
	if s.Profile.Cycle.Effort {
		all = append(all, newSlider("active-expire-effort", float64(s.Config.Effort), []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, human.Count, setting("active-expire-effort", "")))
	}
	all = append(all, fractionSlider(s)...)
	for i, w := range s.Workloads[:min(len(s.Workloads), maxSlidWorkloads)] {
		add := func(label, field, unit string, now float64, values []float64, show func(float64) string) {
			if path := fmt.Sprintf("workloads.%d.%s", i, field); s.Source.Get(path) != "" && !math.IsInf(now, 1) {
				all = append(all, newSlider(w.Name+": "+label, now, values, show, setting(path, unit)))
			}
		}
		add("keys", "preload", "", float64(w.Preload), oneTwoFive(1, 1e7), human.Count)
		add("writes a second", "writes", "", w.Writes, oneTwoFive(1, 1e5), human.Count)
		add("TTL", "ttl", "s", dist.Mean(w.TTL)/1000, ttlSeconds, human.Seconds)
		add("member TTL", "member-ttl", "s", dist.Mean(w.MemberTTL)/1000, ttlSeconds, human.Seconds)
	}
	return all
}

// fractionSlider moves keys between a cohort that lapses and keys that outlive the run, if the
// scenario has both.
func fractionSlider(s *model.Scenario) []slider {
	find := func(lapses bool) int {
		return slices.IndexFunc(s.Workloads, func(w model.Workload) bool {
			ttl := dist.Mean(w.TTL)
			return w.Requests() == 0 && !math.IsInf(ttl, 1) && lapses == (ttl < float64(s.Duration.Milliseconds()))
		})
	}
	cohort, rest := find(true), find(false)
	if cohort < 0 || rest < 0 {
		return nil
	}
	total := max(1, float64(s.Workloads[cohort].Preload+s.Workloads[rest].Preload))
	fractions := append(oneTwoFive(1e-4, 0.1), 0.15, 0.2, 0.25, 0.3, 0.5, 0.7, 1)
	return []slider{newSlider("Expired fraction", float64(s.Workloads[cohort].Preload)/total, fractions, human.Percent, func(f float64) map[string]string {
		lapsing := math.Round(f * total)
		set := setting(fmt.Sprintf("workloads.%d.preload", cohort), "")(lapsing)
		maps.Copy(set, setting(fmt.Sprintf("workloads.%d.preload", rest), "")(total-lapsing))
		return set
	})}
}
