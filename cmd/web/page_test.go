package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ttlsim/ttlsim/sim/simtest"
)

func openExample(t *testing.T, name string) tab {
	p := open(t, playground(t)+"/#"+name)
	p.waitFor("#round", "Press Play")
	return p
}

func TestTextSlidersURLAndDownloadsAreOneScenario(t *testing.T) {
	p := openExample(t, "needle")
	p.slide("hz", kb.ArrowRight)
	p.waitForText("hz: 20")
	p.slide("Duration", strings.Repeat(kb.ArrowLeft, 3))
	p.waitForText("duration: 1m")
	p.choose("server", "valkey-9.1")
	p.waitForText("server: valkey-9.1")
	p.eval("scenario.setSelectionRange(1e6, 1e6)")
	p.press("#scenario", "seed-of-doubt")
	p.waitFor("#problem", "Line")
	p.edit(strings.Replace(p.scenario(), "seed-of-doubt", "  - {name: typed, writes: 50, value: 100, ttl: 2s}", 1))
	p.settle()
	p.do(chromedp.Reload())
	p.waitFor("#sliders", "typed: TTL")
	p.settle()

	text, dir := p.download("#download"), t.TempDir()
	for _, part := range []string{"# 100 big keys", "hz: 20", "duration: 1m", "valkey-9.1", "name: typed"} {
		if !strings.Contains(text, part) {
			t.Errorf("the download lacks %q:\n%s", part, text)
		}
	}
	simtest.Must(0, os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(text), 0o666))
	if ttlsim(t, dir, "run", "scenario.yaml", "--format", "csv") != p.download("[data-file=csv]") {
		t.Error("ttlsim run gives other samples")
	}
	said := strings.Join(strings.Fields(ttlsim(t, dir, strings.Fields(p.text("#reasons code"))[1:]...)), " ")
	if answer := p.text("#verdict"); !strings.Contains(said, answer) {
		t.Errorf("the page says %q, and ttlsim run says %s", answer, said)
	}
	p.waitFor("#draws", "that is one draw")
	p.picture("playground")

	p.choose("example", "mass")
	p.waitForText("same millisecond")
	p.press("#undo", kb.Enter)
	p.waitForText("name: typed")

	p.slide("hz", kb.ArrowRight)
	p.waitForText("hz: 30")
	p.choose("server", "redis-6.2")
	p.waitForText("redis-6.2")
	p.press("#reset", kb.Enter)
	p.waitForText("hz: 20")
	if !strings.Contains(p.scenario(), "redis-6.2") || p.eval("server.value") != "redis-6.2" {
		t.Errorf("Reset changed the server:\n%s", p.scenario())
	}
}

const refusing = "duration: 60s\nsample: 1s\nconfig: {maxmemory: 2mb}\nworkloads:\n  - {name: a, writes: 100, value: 1000}\n"

func TestAPinnedRunKeepsItsOwnValues(t *testing.T) {
	p := openExample(t, "mass")
	p.edit(refusing)
	p.settle()
	legend := func(figure int, keys string) string {
		chart := fmt.Sprintf("#charts ttl-figure:nth-child(%d)", figure)
		p.press(chart+" .plot", keys)
		return p.text(chart + " .legend")
	}
	atTheEnd := legend(6, kb.End)
	refused := atTheEnd[strings.Index(atTheEnd, "Writes refused"):strings.Index(atTheEnd, "1maxmemory")]
	p.press("#pin", kb.Enter)
	p.edit(strings.NewReplacer("60s", "120s", "2mb", "1gb").Replace(refusing))
	p.waitFor("#charts", "Pinned: Writes refused")
	p.settle()
	if got := legend(6, kb.Home+strings.Repeat(kb.ArrowRight, 30)); !strings.Contains(got, "At 60 s") || !strings.Contains(got, "Pinned: "+refused) || !strings.Contains(got, "Writes refused0") {
		t.Errorf("the pinned run had %s, but the legend says %s", refused, got)
	}
	if got := legend(6, kb.End); !strings.Contains(got, "Pinned: Writes refused-") {
		t.Errorf("the pinned run has a value after its end: %s", got)
	}
	p.eval(`(() => { const plot = document.querySelector("#charts .plot"), { x, width } = plot.getBoundingClientRect();
		for (const type of ["pointerdown", "pointerup", "pointerleave", "blur"]) plot.dispatchEvent(new PointerEvent(type, { pointerType: "touch", clientX: x + width / 2 })); })()`)
	if got := p.text("#charts .legend"); !strings.Contains(got, "MiB") {
		t.Errorf("after a tap the legend says %s", got)
	}
	p.picture("pinned")
}

const hostile = "duration: 10s\nworkloads:\n  - {name: \"</script><b>alert(1)\", writes: 100, value: 1mb, ttl: {uniform: [1s, 3s]}}\n"

func TestProblemsShowWhereTheyAreAndClear(t *testing.T) {
	url := playground(t)
	p := open(t, url+"/#%7B%22scenario%22%3A%22durat")
	p.waitFor("#notice", "cut short")
	p.waitFor("#sliders", "Expired fraction")

	p.edit(strings.Replace(hostile, "writes", "wrties", 1))
	p.waitFor("#problem", `Line 3: unknown field "wrties"; did you mean "writes"?`)
	p.waitFor("#gutter .wrong", "3")
	p.picture("error")
	if p.eval("(scrollTo(0, 500), problem.getBoundingClientRect().top >= 0)") != "true" {
		t.Error("the error is off the screen")
	}
	p.eval("pin.click()")
	p.edit(hostile)
	p.waitFor("#charts", "</script><b>")
	if p.settle(); p.text("#problem")+p.text("#notice") != "" {
		t.Errorf("the error has stuck: %s", p.text("#problem"))
	}

	p.slide("</script><b>alert(1): mean TTL", kb.ArrowRight+kb.ArrowRight)
	p.waitForText("{uniform: [5s, 15s]}")

	p.edit(strings.Replace(hostile, "10s", "900d", 1))
	p.waitFor("#problem", "the playground takes up to")
	if !strings.Contains(p.download("#download"), "900d") {
		t.Error("a scenario over the limits was not downloaded")
	}
	if p.eval(`(scenario.value = "{duration: 1h, workloads: [{name: a, writes: 3000, value: 1, ttl: 1m}]}", scenario.oninput(), busy.hidden)`) != "false" {
		t.Error("there is no sign of work")
	}

	_, page := post(url+"/api/report", hostile, nil)
	path := filepath.Join(t.TempDir(), "report.html")
	simtest.Must(0, os.WriteFile(path, []byte(page), 0o666))
	p.do(chromedp.Navigate("file://" + path))
	p.waitFor("table", "</script><b>alert(1)")
	if got := p.eval(`[document.querySelectorAll("td b, li b:not(:empty)").length, document.querySelectorAll(".plot").length]`); got != "0,5" {
		t.Errorf("elements made by a name, and charts: %s", got)
	}
}

func TestTheFilmSaysWhyACycleStopsAndEnds(t *testing.T) {
	p := openExample(t, "needle")
	p.press("#step", strings.Repeat(kb.Enter, 12))
	p.waitFor("#round", "Round 12,")
	if examined := p.eval("document.querySelectorAll('#cells .seen').length"); !strings.Contains(p.text("#round"), " of "+examined+" examined") {
		t.Errorf("%s cells are marked, but: %s", examined, p.text("#round"))
	}
	p.waitFor("#round", "more than 10%")
	p.choose("server", "redis-5.0")
	p.waitFor("#film-about", "at random")
	p.press("#finish", kb.Enter)
	p.waitFor("#round", "None is left, and that is the end.")
}

func TestPastedINFOGivesADiagnosisAndAScenario(t *testing.T) {
	p := openExample(t, "mass")
	p.press("#import summary", kb.Enter)
	p.eval(fmt.Sprintf("paste.value = %q", "# Server\nredis_version:7.4.7\n# Memory\nused_memory:104857600\nused_memory_rss:115343360\nused_memory_startup:946000\n"+
		"# Stats\nexpired_stale_perc:0.00\n# Keyspace\ndb0:keys=400000,expires=400000,avg_ttl=1800000\n"))
	p.press("#diagnose", kb.Enter)
	p.waitFor("#diagnosis", "of the 100 MiB in use")
	p.picture("diagnosis")
	p.press("#adopt", kb.Enter)
	p.waitForText("imported:")
	if p.text("#problem") != "" || strings.Contains(p.eval("location.hash"), "used_memory_startup") {
		t.Errorf("the problem is %q, and the URL %s", p.text("#problem"), p.eval("location.hash"))
	}
}

func TestEveryReportOpensAlikeAndFitsAPhone(t *testing.T) {
	simtest.Long(t)
	dir, recordings := t.TempDir(), simtest.Must(filepath.Abs("../../sim/recording/testdata/fraction-10"))
	simtest.Must(0, os.WriteFile(filepath.Join(dir, "info.txt"), []byte("redis_version:7.4.7\nused_memory:104857600\nused_memory_rss:315343360\n"), 0o666))
	var names []string
	for name, args := range map[string]string{
		"run": "run incident", "advise": "advise oom --duration 60s --runs 2", "plan": "plan oom", "import": "import info.txt", "lesson": "lesson",
		"plan-with-remedy": "plan otp --set maxmemory=80mb --node-memory 1gb",
		"sweep":            "sweep oom --duration 20s --vary hz=10..80:10 --vary active-expire-effort=1..8", "curve": "curve --server redis-7.4 --fractions 1%,10%,30%",
		"validate": "validate " + recordings + "/scenario.yaml --recording " + recordings + "/redis-7.4.run1.csv",
	} {
		ttlsim(t, dir, append(strings.Fields(args), "--out", name)...)
		names = append(names, name)
	}
	p := open(t, "about:blank")
	for _, name := range names {
		p.do(chromedp.Navigate("file://" + filepath.Join(dir, name, "report.html")))
		p.waitFor("ttl-figure figcaption", " ")
		p.picture("report-" + name)
		if got := p.eval(`[...document.querySelectorAll("#answer p:first-child, h2, ttl-figure")].slice(0, 5).map((e) => e.matches("h2") ? e.textContent : e.localName)`); name != "lesson" && got != "p,Why,ttl-figure,What to do,What was assumed" {
			t.Errorf("%s opens with %s", name, got)
		}
		if strings.HasPrefix(name, "plan") {
			if sheets := p.sheets(); sheets != 1 {
				t.Errorf("%s is printed on %d sheets", name, sheets)
			}
		}
	}
}
