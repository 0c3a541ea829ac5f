package plots

import (
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/model/survey/census"
	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

// Survey returns the figures of a dump: whose memory is dead, and when the rest lapses.
func Survey(s *survey.Survey) []Figure {
	if len(s.Families) == 0 {
		return nil
	}
	subtitle := SurveySubtitle(s)
	families := Chart{Y: Axis{Label: "Memory", Unit: sim.Bytes}}
	all, dead := Series{Name: "Live", Colour: Blue, Style: Bars}, Series{Name: "Dead", Colour: Orange, Style: Bars}
	for i, f := range s.Families[:min(len(s.Families), 6)] {
		families.X.Categories = append(families.X.Categories, clip(f.Name, 16))
		all.X, all.Y, dead.Y = append(all.X, float64(i)), append(all.Y, float64(f.Bytes)), append(dead.Y, float64(f.DeadBytes))
	}
	dead.X = all.X
	families.Series = []Series{all, dead}
	figures := []Figure{{Name: "families", Title: "Memory by key family", Subtitle: subtitle, Charts: []Chart{families}}}
	if s.Upcoming == nil {
		return figures
	}
	upcoming := Chart{X: Axis{Label: "Deadline, from the time of the dump", Categories: []string{"past"}}, Y: Axis{Label: "Memory", Unit: sim.Bytes}}
	live := Series{Name: "Live", Colour: Blue, Style: Bars}
	for i, h := range s.Upcoming {
		upcoming.X.Categories = append(upcoming.X.Categories, HorizonName(h))
		live.X, live.Y = append(live.X, float64(i+1)), append(live.Y, float64(h.Bytes))
	}
	upcoming.Series = []Series{live, {Name: "Dead", Colour: Orange, Style: Bars, X: []float64{0}, Y: []float64{float64(s.DeadBytes)}}}
	return append(figures, Figure{Name: "upcoming", Title: "When memory falls due", Subtitle: subtitle, Charts: []Chart{upcoming}})
}

// SurveySubtitle says what a survey is of.
func SurveySubtitle(s *survey.Survey) string {
	return clip(human.List(s.Files), 100) + " on " + s.Server.Profile.Name
}

// HorizonName says how far off a horizon is.
func HorizonName(h census.Horizon) string {
	if h.WithinSeconds >= model.MaxTTL.Seconds() {
		return "later"
	}
	return "to " + model.FormatDuration(time.Duration(h.WithinSeconds)*time.Second)
}
