package web_test

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ttlsim/ttlsim/cmd/cli"
	"github.com/ttlsim/ttlsim/cmd/web"
	"github.com/ttlsim/ttlsim/sim/simtest"
)

var screenshots = flag.String("screenshots", "", "folder in which to save pictures of the pages")

func playground(t testing.TB) string {
	server := httptest.NewServer(web.Handler())
	t.Cleanup(server.Close)
	return server.URL
}

// A tab is a page in headless Chromium. Any error on its console fails the test.
type tab struct {
	testing.TB
	ctx context.Context
}

func open(t testing.TB, url string) tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		simtest.Missing(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	limited, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1366, 768))
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for m, err := range messages {
			if err == nil && m.Type != "log" {
				t.Errorf("the console says %+v", m)
			}
		}
	})
	t.Cleanup(func() { closeTab(); release(); cancel(); watching.Wait() })
	p.do(chromedp.Navigate(url))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) eval(script string) string {
	p.Helper()
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String(await ("+script+")))()", chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(script, err)
	}
	return text
}

func (p tab) text(selector string) string {
	return p.eval(fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
}

func (p tab) until(what string, holds func() bool) {
	p.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			p.Fatalf("%s did not happen; the page says %s", what, p.eval("document.body.innerText"))
		}
	}
}

func (p tab) waitFor(selector, text string) {
	p.Helper()
	p.until(text, func() bool { return strings.Contains(p.text(selector), text) })
}

func (p tab) edit(scenario string) {
	p.eval(fmt.Sprintf("(scenario.value = %q, scenario.oninput())", scenario))
}

// picture checks the page at a laptop's width and at a phone's.
func (p tab) picture(name string) {
	p.Helper()
	for _, size := range [][2]int64{{390, 780}, {1366, 768}} {
		p.do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Sleep(200*time.Millisecond))
		if p.eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			p.Errorf("%s scrolls sideways at %d px", name, size[0])
		}
		if small := p.eval(`[...document.body.querySelectorAll("*")].filter((e) => e.checkVisibility() && e.textContent.trim() &&
			parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a || 1) < 11).map((e) => e.textContent).slice(0, 3)`); small != "" {
			p.Errorf("%s has text under 11 px at %d px: %s", name, size[0], small)
		}
		if *screenshots != "" {
			path := filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, size[0]))
			simtest.Must(0, os.WriteFile(path, simtest.Must(chromedp.Run(p.ctx, chromedp.FullScreenshot(100))), 0o666))
		}
	}
}

var pdfPage = regexp.MustCompile(`/Type /Page\b`)

// sheets returns how many it takes to print the page.
func (p tab) sheets() int {
	return len(pdfPage.FindAll(simtest.Must(chromedp.Run(p.ctx, chromedp.PrintToPDF())), -1))
}

// settle waits until the page shows the answer to its state.
func (p tab) settle() {
	p.Helper()
	p.until("an answer", func() bool {
		return p.eval(`new Promise((done) => setTimeout(() => done(document.getElementById("busy")?.hidden && results.ariaBusy === "false"), 200))`) == "true"
	})
}

func (p tab) scenario() string { return p.eval("scenario.value") }

func (p tab) waitForText(part string) {
	p.Helper()
	p.until(part, func() bool { return strings.Contains(p.scenario(), part) })
	p.settle()
}

func (p tab) press(selector, keys string) {
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

func (p tab) slide(label, keys string) { p.press(fmt.Sprintf("input[aria-label=%q]", label), keys) }

func (p tab) choose(id, value string) {
	p.eval(fmt.Sprintf("(%[1]s.value = %[2]q, %[1]s.onchange())", id, value))
}

// download returns the file that a button saves.
func (p tab) download(button string) string {
	p.eval("HTMLAnchorElement.prototype.click = () => {}")
	p.eval("(window.saved = new Promise((got) => URL.createObjectURL = (file) => got(file.text())), 0)")
	p.press(button, kb.Enter)
	return p.eval("saved")
}

// TestMain lets the test binary stand in for ttlsim.
func TestMain(m *testing.M) {
	if os.Getenv("BE_TTLSIM") != "" {
		os.Exit(cli.Main())
	}
	m.Run()
}

func ttlsim(t *testing.T, dir string, args ...string) string {
	command := exec.CommandContext(t.Context(), simtest.Must(os.Executable()), args...)
	command.Dir, command.Env = dir, append(os.Environ(), "BE_TTLSIM=1")
	out, err := command.Output()
	if err != nil {
		t.Fatal(args, err)
	}
	return string(out)
}
