package plots

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot"

	"github.com/ttlsim/ttlsim/plots/human"
	"github.com/ttlsim/ttlsim/sim"
)

// A Sketch is a figure's first chart, laid out for a page to draw at any size. Places run from 0
// to 1, rightward and upward.
type Sketch struct {
	Name   string       `json:"name"`
	Title  string       `json:"title"`
	XLabel string       `json:"xLabel"`
	YLabel string       `json:"yLabel"`
	XTicks []Place      `json:"xTicks"`
	YTicks []Place      `json:"yTicks"`
	Marks  []Place      `json:"marks"`
	Lines  []SketchLine `json:"lines"`
}

// A Place is a labelled point along an axis.
type Place struct {
	At    float32 `json:"at"`
	Label string  `json:"label"`
}

// A SketchLine is one series. The labels of its points are their values.
type SketchLine struct {
	Name   string    `json:"name"`
	Colour string    `json:"colour"`
	Dashed bool      `json:"dashed"`
	X      []Place   `json:"x"`
	Y      []Place   `json:"y"`
	Floor  []float32 `json:"floor"` // of an area
}

// Sketch lays the figure out with the axes that Render would give it.
func (f Figure) Sketch() Sketch {
	c := &f.Charts[0]
	p := c.plot(10)
	s := Sketch{Name: f.Name, Title: f.Title, XLabel: c.X.Label, YLabel: c.Y.Label}
	ticks := func(a Axis, on *plot.Axis) (places []Place) {
		for _, tick := range a.Ticks(on.Min, on.Max) {
			places = append(places, Place{float32(on.Norm(tick.Value)), tick.Label})
		}
		return places
	}
	s.XTicks, s.YTicks = ticks(c.X, &p.X), ticks(c.Y, &p.Y)
	for _, m := range c.Marks {
		s.Marks = append(s.Marks, Place{float32(p.X.Norm(m.At)), m.Label})
	}
	for _, series := range c.Series {
		series = c.usable(series)
		colour := series.Colour
		line := SketchLine{Name: series.Name, Colour: fmt.Sprintf("#%02x%02x%02x", colour.R, colour.G, colour.B), Dashed: series.Style == Dashed || series.Style == Dotted}
		for i, y := range series.Y {
			value := y
			if series.Style == Area {
				value, line.Floor = y-series.Low[i], append(line.Floor, float32(p.Y.Norm(series.Low[i])))
			}
			label := c.Y.format(value)
			if c.Y.Unit == sim.Count {
				label = human.Count(value)
			}
			line.X, line.Y = append(line.X, Place{float32(p.X.Norm(series.X[i])), c.X.format(series.X[i])}), append(line.Y, Place{float32(p.Y.Norm(y)), label})
		}
		if line.X != nil {
			s.Lines = append(s.Lines, line)
		}
	}
	return s
}

// Beside returns the figure with the main line of another run's drawn over it.
func (f Figure) Beside(other Figure, label string) Figure {
	i := slices.IndexFunc(other.Charts[0].Series, func(s Series) bool { return s.Style == Solid && s.Colour != Sky })
	if i < 0 {
		return f
	}
	line, chart := other.Charts[0].Series[i], f.Charts[0]
	line.Name, line.Colour, line.Style = label+" "+line.Name, Green, Dashed
	chart.Series = append(slices.Clone(chart.Series), line)
	f.Charts = []Chart{chart}
	return f
}
