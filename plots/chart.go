// Package plots draws results. It sees results only.
package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ttlsim/ttlsim/sim"
)

// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
var (
	Blue      = color.NRGBA{0x00, 0x72, 0xB2, 0xff}
	Vermilion = color.NRGBA{0xD5, 0x5E, 0x00, 0xff}
	Green     = color.NRGBA{0x00, 0x9E, 0x73, 0xff}
	Purple    = color.NRGBA{0xCC, 0x79, 0xA7, 0xff}
	Orange    = color.NRGBA{0xE6, 0x9F, 0x00, 0xff}
	Sky       = color.NRGBA{0x56, 0xB4, 0xE9, 0xff}
	Ink       = color.NRGBA{0x22, 0x22, 0x22, 0xff}
	Grey      = color.NRGBA{0x99, 0x99, 0x99, 0xff}

	palette = [...]color.NRGBA{Blue, Vermilion, Green, Purple, Orange, Sky, Ink, Grey}

	faint = color.NRGBA{0xe4, 0xe4, 0xe4, 0xff}
	muted = color.NRGBA{0x55, 0x55, 0x55, 0xff}
)

// Colour returns the colour of the i-th of several things compared.
func Colour(i int) color.NRGBA { return palette[i%len(palette)] }

// A Chart is one pair of axes and what is drawn on them.
type Chart struct {
	Title    string
	X, Y     Axis
	Series   []Series
	Marks    []Mark
	Cells    [][]float64 // a heat map, by row and column, in CellUnit
	CellUnit sim.Unit
}

// Style is how a series is drawn.
type Style uint8

const (
	Solid Style = iota
	Dashed
	Dotted
	Pointed // solid, with a dot at each value
	Rings   // a ring at each value, and no line
	Ghost   // wide and pale, behind a line that it is compared with
	Area    // filled between Low and Y
	Bars
)

// A Series is one line, with an optional band from Low to High.
type Series struct {
	Name      string // for the legend; may be empty
	X, Y      []float64
	Low, High []float64
	Colour    color.NRGBA
	Style     Style
}

func (s Series) lineStyle() draw.LineStyle {
	style := draw.LineStyle{Color: s.Colour, Width: 1.8}
	switch s.Style {
	case Dashed:
		style.Dashes = []vg.Length{5, 3}
	case Dotted:
		style.Dashes, style.Width = []vg.Length{1.5, 2.5}, 1.4
	case Ghost:
		style.Color, style.Width = translucent(s.Colour, 0x50), 5
	}
	return style
}

func (s Series) ring() draw.GlyphStyle {
	return draw.GlyphStyle{Color: s.Colour, Radius: 4, Shape: draw.RingGlyph{}}
}

func (s Series) filled() bool { return s.Style == Area || s.Style == Bars }

func translucent(c color.NRGBA, alpha uint8) color.NRGBA { c.A = alpha; return c }

func (c *Chart) plot(size vg.Length) *plot.Plot {
	p := plot.New()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(size), sans(size-1)
		axis.Label.TextStyle.Color, axis.Tick.Label.Color = muted, muted
		axis.Color, axis.Tick.Color, axis.Padding, axis.Tick.Length, axis.Label.Padding = Grey, Grey, 0, 4, 5
	}
	if c.Cells != nil {
		p.Add(heatMap{c.Cells, c.CellUnit, size})
	} else {
		grid := plotter.NewGrid()
		grid.Vertical.Color, grid.Horizontal.Color = faint, faint
		p.Add(grid)
	}
	for _, s := range c.Series {
		p.Add(c.usable(s))
	}
	p.X.Label.Text = drawable(c.X.Label)
	c.X.apply(&p.X, 0)
	c.Y.apply(&p.Y, 0.06)
	return p
}

const maxPoints = 1000

// usable returns the points that can be drawn: no gaps, nothing at or below 0 on a log axis, and
// of a long series only each stretch's lowest and highest.
func (c *Chart) usable(s Series) Series {
	var kept []int
	for i := range s.X {
		if !math.IsNaN(s.Y[i]) && (!c.X.Log || s.X[i] > 0) && (!c.Y.Log || s.Y[i] > 0) {
			kept = append(kept, i)
		}
	}
	if len(kept) > maxPoints {
		thinned := []int{kept[0], kept[len(kept)-1]}
		byY := func(a, b int) int { return int(math.Copysign(1, s.Y[a]-s.Y[b])) }
		for stretch := range slices.Chunk(kept, 2*len(kept)/maxPoints+1) {
			thinned = append(thinned, slices.MinFunc(stretch, byY), slices.MaxFunc(stretch, byY))
		}
		slices.Sort(thinned)
		kept = slices.Compact(thinned)
	}
	pick := func(values []float64) []float64 {
		if values == nil {
			return nil
		}
		picked := make([]float64, len(kept))
		for n, i := range kept {
			picked[n] = values[i]
		}
		return picked
	}
	s.X, s.Y, s.Low, s.High = pick(s.X), pick(s.Y), pick(s.Low), pick(s.High)
	for i := range s.Low {
		if c.Y.Log && s.Low[i] <= 0 {
			s.Low[i] = s.Y[i]
		}
	}
	return s
}

// DataRange implements plot.DataRanger.
func (s Series) DataRange() (xmin, xmax, ymin, ymax float64) {
	if len(s.X) == 0 {
		return math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	}
	ys, pad := slices.Concat(s.Y, s.Low, s.High), s.barWidth()
	return slices.Min(s.X) - pad, slices.Max(s.X) + pad, slices.Min(ys), slices.Max(ys)
}

// floor is where a filled series begins, as it may stand on another.
func (s Series) floor(i int) float64 {
	if !s.filled() || s.Low == nil {
		return 0
	}
	return s.Low[i]
}

func (s Series) barWidth() float64 {
	if s.Style != Bars {
		return 0
	}
	return 0.8
}

// Plot implements plot.Plotter.
func (s Series) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	path := func(ys []float64) []vg.Point {
		points := make([]vg.Point, len(ys))
		for i, y := range ys {
			points[i] = vg.Point{X: toX(s.X[i]), Y: toY(y)}
		}
		return points
	}
	between := func(low, high []float64, colour color.Color) {
		back := path(low)
		slices.Reverse(back)
		c.FillPolygon(colour, append(path(high), back...))
	}
	switch {
	case len(s.X) == 0:
	case s.Style == Area:
		between(s.Low, s.Y, translucent(s.Colour, 0xd0))
	case s.Style == Rings:
		for _, point := range path(s.Y) {
			c.DrawGlyphNoClip(s.ring(), point)
		}
	case s.Style == Bars:
		for i, x := range s.X {
			left, right := toX(x-s.barWidth()/2), toX(x+s.barWidth()/2)
			box(c, s.Colour, vg.Point{X: left, Y: toY(s.floor(i))}, right-left, toY(s.Y[i])-toY(s.floor(i)))
		}
	default:
		if s.High != nil {
			between(s.Low, s.High, translucent(s.Colour, 0x30))
		}
		c.StrokeLines(s.lineStyle(), path(s.Y))
		if s.Style == Pointed || len(s.X) == 1 {
			for _, point := range path(s.Y) {
				c.DrawGlyphNoClip(draw.GlyphStyle{Color: s.Colour, Radius: 2.2, Shape: draw.CircleGlyph{}}, point)
			}
		}
	}
}

func box(c draw.Canvas, colour color.Color, corner vg.Point, width, height vg.Length) {
	c.SetColor(colour)
	c.Fill(vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: width, Y: height})}.Path())
}

type heatMap struct {
	cells [][]float64
	unit  sim.Unit
	size  vg.Length
}

func (h heatMap) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	depthOf := depths(h.cells)
	for row, values := range h.cells {
		for column, v := range values {
			if math.IsNaN(v) {
				continue
			}
			// One hue from light to dark, so that order does not depend on seeing colour.
			depth := depthOf(v)
			shade := func(full uint8) uint8 { return uint8(255 - depth*float64(255-full)) }
			corner := vg.Point{X: toX(float64(column) - 0.5), Y: toY(float64(row) - 0.5)}
			width, height := toX(float64(column)+0.5)-corner.X, toY(float64(row)+0.5)-corner.Y
			box(c, color.NRGBA{shade(0x08), shade(0x45), shade(0x84), 0xff}, corner, width-0.5, height-0.5)
			label, text := textStyle(h.size-2, Ink), Format(h.unit, v)
			if label.XAlign, label.YAlign = draw.XCenter, draw.YCenter; depth > 0.55 {
				label.Color = color.White
			}
			if label.Width(text) < width && h.size < height {
				c.FillText(label, corner.Add(vg.Point{X: width / 2, Y: height / 2}), text)
			}
		}
	}
}
