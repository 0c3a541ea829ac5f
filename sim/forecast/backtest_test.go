package forecast_test

import (
	"cmp"
	"encoding/json/v2"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ttlsim/ttlsim/model"
	"github.com/ttlsim/ttlsim/model/survey"
	"github.com/ttlsim/ttlsim/sim/simtest"
	"github.com/ttlsim/ttlsim/sim/sizing"
)

var update = flag.Bool("update", false, "rewrite the table of backtests in docs/accuracy.md")

func TestEveryBacktestComesTrue(t *testing.T) {
	simtest.Long(t)
	table := "| Backtest | Change | Memory | Keys | Hit ratio | Line: memory | Line: keys |\n|---|---|--:|--:|--:|--:|--:|\n"
	for _, name := range []string{"codes", "leak", "sessions", "cache"} {
		dir := simtest.Shared(t, "backtests/"+name)
		var branches map[string][]string
		simtest.Must(0, json.Unmarshal(simtest.Must(os.ReadFile(dir+"/branches.json")), &branches))
		doc := imported(t, survey.Options{}, capturedIn(dir)...)
		for _, branch := range slices.Sorted(maps.Keys(branches)) {
			real := readFuture(filepath.Join(dir, branch+".csv"))
			e := compare(forecastOf(run(t, doc, 4, append(branches[branch], "duration=5m", "sample=5s")...)), real)
			if !e.hold() {
				t.Errorf("%s, %s: %v", name, branch, e)
			}
			line := compare(straightLine(t, real, capturedIn(dir)), real)
			table += fmt.Sprintf("| %s | %s | %.1f | %.1f | %s | %.1f | %.1f |\n", name, cmp.Or(strings.Join(branches[branch], ", "), "none"),
				100*e.memory, 100*e.keys, strings.TrimPrefix(fmt.Sprintf("%.1f", 100*e.hitRatio), "0.0"), 100*line.memory, 100*line.keys)
		}
	}
	simtest.Published(t, "docs/accuracy.md", table, *update)
}

func TestAPlanForTheLeakComesTrue(t *testing.T) {
	const limit = 80e6
	dir := simtest.Shared(t, "backtests/leak")
	real := readFuture(dir + "/as-is.csv")
	used, horizon := real("used_memory"), slices.Max(real("time_s"))
	peak := slices.Max(used)
	doc := simtest.Must(imported(t, survey.Options{}, capturedIn(dir)...).With("", fmt.Sprintf("maxmemory=%.0f", limit)))
	p := simtest.Must(sizing.Make(t.Context(), []*model.Scenario{simtest.Must(doc.Scenario())}, sizing.Options{Seed: 1, Horizon: time.Duration(horizon) * time.Second}))
	full := (limit - used[0]) / (peak - used[0]) * horizon
	t.Logf("full after %.0f s, and %.0f s by the real slope; a container of %.1f MB for a peak of %.1f MB", p.Full.Likely, full, p.ContainerBytes/1e6, peak/1e6)
	if !simtest.Near(p.Full.Likely, full, 0.1) || p.ContainerBytes < peak || p.ContainerBytes > 1.25*peak {
		t.Error("the time must be within 10%, and the container at most 25% above the peak")
	}
}

func TestAnotherReleaseEncodesTheSameKeysItsOwnWay(t *testing.T) {
	dir := simtest.Shared(t, "backtests/upgrade")
	var expected struct {
		UsedMemory map[string]float64 `json:"used_memory"`
	}
	simtest.Must(0, json.Unmarshal(simtest.Must(os.ReadFile(dir+"/expected.json")), &expected))
	asItWas := imported(t, survey.Options{}, dir+"/dump.rdb.gz")
	for server, want := range expected.UsedMemory {
		o := survey.Options{Server: server}
		for way, got := range map[string]float64{
			"import --server":           float64(simtest.Must(survey.Read(t.Context(), []string{dir + "/dump.rdb.gz"}, o))[0].UsedMemory),
			"import --server, then run": run(t, imported(t, o, dir+"/dump.rdb.gz"), 1, "duration=1s").Samples.Mean[0].UsedMemory,
			"import, then run --server": run(t, asItWas, 1, "duration=1s", "server="+server).Samples.Mean[0].UsedMemory,
		} {
			if t.Logf("%s, %s: %+.1f%%", server, way, 100*(got/want-1)); !simtest.Near(got, want, 0.03) {
				t.Error("that is over 3%")
			}
		}
	}
}
