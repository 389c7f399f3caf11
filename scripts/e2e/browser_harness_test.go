package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// A tab is a page in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// startChromium starts a browser that can reach nothing but loopback.
func startChromium(t *testing.T) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.WindowSize(1280, 1000), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true),
		chromedp.IgnoreCertErrors, // The tests' own authority signs the certificates.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return newTab(t, ctx)
}

func newTab(t *testing.T, parent context.Context, options ...chromedp.ContextOption) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, options...)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium, which scripts/test installs: %v", err)
	}
	return tab{t, ctx}
}

// browserTimeout only keeps a broken test from hanging.
const browserTimeout = 8 * time.Minute

// get runs an action.
func get[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserTimeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		ctx, cancel := context.WithTimeout(b.ctx, 10*time.Second)
		defer cancel()
		shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%v; the page shows:\n%s", err, shown)
	}
	return value
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	get(b, chromedp.Steps(steps...))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// submit clicks, and waits for the page that follows.
func (b tab) submit(selector string) {
	b.t.Helper()
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
		return err
	}))
}

// enter types over what a field holds.
func (b tab) enter(selector, text string) {
	b.t.Helper()
	b.do(
		chromedp.Focus(chromedp.CSS(selector)),
		chromedp.Evaluate[chromedp.Void]("document.activeElement.select()"),
		chromedp.KeyEvent(text),
	)
}

// await waits until a JavaScript expression is true. In it, $ finds an element.
func (b tab) await(format string, values ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, values...)
	if !b.comesTrueWithin(browserTimeout, condition) {
		b.t.Fatalf("waited in vain for %s; the page shows:\n%s", condition, b.text())
	}
}

// comesTrueWithin is await for a condition that may stay false.
func (b tab) comesTrueWithin(limit time.Duration, condition string) bool {
	b.t.Helper()
	deadline := time.Now().Add(limit)
	for !b.holds(condition) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(100 * time.Millisecond)
	}
	return true
}

// text returns what the page shows.
func (b tab) text() string {
	b.t.Helper()
	return get(b, chromedp.Evaluate[string]("document.body.innerText"))
}

// holds evaluates a JavaScript expression once. In it, $ finds an element.
func (b tab) holds(condition string) bool {
	b.t.Helper()
	script := "(($) => Boolean(" + condition + "))((selector) => document.querySelector(selector))"
	return get(b, chromedp.Evaluate[bool](script))
}

func (b tab) require(condition string) {
	b.t.Helper()
	if !b.holds(condition) {
		b.t.Fatalf("it is not so that %s; the page shows:\n%s", condition, b.text())
	}
}

// centre returns the middle of an element, on the screen.
func (b tab) centre(selector string) (x, y float64) {
	b.t.Helper()
	script := fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)
	box := get(b, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](script))
	return box.X + box.Width/2, box.Y + box.Height/2
}

// devTools is a command of the protocol, as a step.
func devTools[P, R any](command cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, command, params)
		return err
	})
}

func (b tab) toFront() {
	b.t.Helper()
	b.do(devTools(cdppage.BringToFront, cdp.Empty{}))
}

// complaintsOf collects script errors, and what the content security policy refused.
func complaintsOf(page tab) func() []string {
	var mutex sync.Mutex
	var said []string
	messages := chromedp.Console(page.ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				mutex.Lock()
				said = append(said, message.Text)
				mutex.Unlock()
			}
		}
	}()
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return said
	}
}

// textOf returns the text of an element.
func (b tab) textOf(selector string) string {
	b.t.Helper()
	quoted, _ := json.Marshal(selector)
	return get(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%s).textContent", quoted)))
}
