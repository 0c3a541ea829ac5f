package plots_test

import (
	"bytes"
	"encoding/xml"
	"image/color"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ttlsim/ttlsim/model/modeltest"
	"github.com/ttlsim/ttlsim/plots"
	"github.com/ttlsim/ttlsim/sim"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

func TestEveryFigureOfARunRendersAndKeepsNamesAsText(t *testing.T) {
	const name = `<script>&"x"`
	s := modeltest.Scenario(t, `{duration: 10s, config: {maxmemory: 2mb}, workloads: [{name: '`+name+`', writes: 900, value: 500, ttl: 2s},
		{name: h, type: hash, writes: 10, members: 5, value: 8, member-ttl: 1s}]}`)
	figures, named := plots.Run(simtest.Must(sim.Run(t.Context(), s, sim.Options{Runs: 2}))), false
	for _, f := range figures {
		decoder := xml.NewDecoder(bytes.NewReader(simtest.Must(f.Render(plots.SVG))))
		for token, err := decoder.Token(); err != io.EOF; token, err = decoder.Token() {
			if element, ok := token.(xml.StartElement); err != nil || ok && element.Name.Local == "script" {
				t.Fatalf("%s: %v, %v", f.Name, token, err)
			}
			text, _ := token.(xml.CharData)
			named = named || strings.Contains(string(text), name)
		}
	}
	if len(figures) < 6 || !named {
		t.Errorf("there are %d figures, and the workload is named in one: %v", len(figures), named)
	}
	size, err := png.DecodeConfig(bytes.NewReader(simtest.Must(figures[0].Render(plots.PNG))))
	if err != nil || size.Width*9 != size.Height*16 || !bytes.HasPrefix(simtest.Must(figures[0].Render(plots.PDF)), []byte("%PDF")) {
		t.Error(size, err)
	}
}

func TestCloseSizesKeepAUnit(t *testing.T) {
	if ticks := (plots.Axis{Unit: sim.Bytes}).Ticks(14_500<<10, 14_800<<10); ticks[0].Label != "14,500 KiB" || ticks[1].Label != "14,550 KiB" {
		t.Errorf("%+v", ticks)
	}
}

func TestTicksFallOnRoundValuesOfTheirUnit(t *testing.T) {
	for _, c := range []struct {
		unit sim.Unit
		high float64
		want string
	}{{sim.Bytes, 100 << 20, "MiB"}, {sim.Seconds, 8 * 3600, "h"}, {sim.Share, 1, "%"}} {
		ticks := plots.Axis{Unit: c.unit}.Ticks(0, c.high)
		if last := ticks[len(ticks)-1].Label; len(ticks) < 3 || !strings.HasSuffix(last, c.want) || strings.Contains(last, ".") {
			t.Errorf("%+v", ticks)
		}
	}
}

func TestAWorkloadHasOneColourInEveryChart(t *testing.T) {
	s := modeltest.Scenario(t, `{duration: 10s, workloads: [{name: many, writes: 900, value: 8, ttl: 1s}, {name: large, writes: 90, value: 9kb, ttl: 1s}]}`)
	var colours []color.NRGBA
	for _, f := range plots.Run(simtest.Must(sim.Run(t.Context(), s, sim.Options{}))) {
		for _, line := range f.Charts[0].Series {
			if strings.HasPrefix(line.Name, "many") {
				colours = append(colours, line.Colour)
			}
		}
	}
	if len(colours) < 2 || len(slices.Compact(colours)) != 1 {
		t.Error(colours)
	}
}
