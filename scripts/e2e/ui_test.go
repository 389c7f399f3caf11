package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestUIKeepsItsLoginOutOfTheLog(t *testing.T) {
	s := newSite(t, "log: {level: debug}")
	address := s.reserveUIPort()
	proxy, proxied := testbed.ProxyURL(t, s.archive.URL)
	proxy.Refuse(true)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", proxied)
	first := s.start("ui")
	awaitHTTPStatus(t, address+"/healthz", "", http.StatusServiceUnavailable)
	s.run(exitFailed, "ui", "--print-login").says("cannot reach Elasticsearch")
	s.run(exitFailed, "ui").says("choose another ui.listen")

	proxy.Refuse(false)
	login := decode[printedLogin](s.run(exitOK, "ui", "--print-login", "--json"))
	if login.URL != address+"/login?token="+login.Token ||
		httpStatus(address+"/metrics", login.Token) != http.StatusOK {
		t.Fatalf("the running site does not take the login %+v", login)
	}
	_ = first.Process.Signal(syscall.SIGTERM)
	first.expect(exitOK).says(address, "builds no snapshots", "coldgraph agent transfer")

	second := s.start("ui")
	awaitHTTPStatus(t, address+"/api/snapshots", login.Token, http.StatusOK) // The token holds after a restart.
	s.run(exitOK, "ui", "--print-login").says(login.URL + "\n")
	if logged := first.printed() + second.stderr.String(); strings.Contains(logged, login.Token) {
		t.Errorf("the token is in the log:\n%s", logged)
	}
}

func TestUIOpenPagesFollowAnOutage(t *testing.T) {
	s := newSite(t, "ui: {token: the-token}")
	address := s.reserveUIPort()
	proxy, proxied := testbed.ProxyURL(t, s.archive.URL)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", proxied)
	front := startWebProxy(t, closedPort(t), address, testbed.NewAuthority(t).Issue(time.Hour))
	s.setEnv("COLDGRAPH_UI_PUBLIC_URL", front)
	first := s.start("ui")
	page := startChromium(t)
	awaitHTTPStatus(t, address+"/healthz", "", http.StatusOK)
	page.do(chromedp.Navigate(front + "/archive"))
	page.enter("#token", "the-token")
	page.submit(".primary")
	page.require(`location.pathname === "/archive" && $("#stale").hidden`)

	proxy.Refuse(true)
	proxy.Cut()
	page.require(`document.dispatchEvent(new Event("visibilitychange"))`)
	page.await(`$("#stale").innerText.includes("Cannot reach Elasticsearch") && !$("#stale").hidden`)
	page.do(chromedp.Reload())
	page.require(`$("h1").innerText === "The archive is not available"`)

	// The error page outlasts the proxy's own, which could not renew itself.
	first.kill()
	page.await(`$("#stale").innerText.includes("502")`)
	proxy.Refuse(false)
	s.start("ui")
	page.do(chromedp.WaitVisible(chromedp.CSS("#runs")))
}

func TestUIJourneyInChromium(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)>"
	s := newSite(t, "archive: {before: 2021, rules: [{label: '*', time: at}]}")
	archived := t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run("CREATE (c:Customer), (:`" + hostile + "` {at: date('2020-12-24')}) " +
			"WITH c UNWIND range(0, 365) AS day " +
			"CREATE (:Order {at: date('2020-01-01') + duration({days: day})})-[:BY]->(c)")
		s.run(exitOK, "archive")
	})
	if !archived {
		return
	}
	s.enableSnapshots(1)
	address := s.reserveUIPort()
	s.start("serve")
	page := startChromium(t)
	complaints := complaintsOf(page)
	awaitHTTPStatus(t, address+"/login", "", http.StatusOK)

	page.do(chromedp.Navigate(decode[printedLogin](s.run(exitOK, "ui", "--print-login", "--json")).URL))
	page.require(`location.search === "" && document.cookie === "" && $("main").innerText.includes("No snapshots yet")`)
	page.submit(".heading a")
	page.require(`$(".legend").innerText.includes("` + hostile + `") &&
		$(".choices").innerText.includes("` + hostile + `") && !$("main img")`)

	page.click(`[data-name="q4_2020"]`)
	page.await(`$("#estimated-nodes").innerText === "93" && $("#name").value === "q4_2020"`)
	checkTheFormKeepsUp(page)
	page.do(chromedp.ScrollIntoView(chromedp.CSS("#chart")))
	fromX, fromY := page.centre(`.bar[data-from="2020-04-01"]`)
	toX, toY := page.centre(`.bar[data-from="2020-06-01"]`)
	page.do(chromedp.DragAndDropXY(toX, toY, fromX, fromY))
	page.await(`$("#estimated-nodes").innerText === "91" &&
		$("#from").value === "2020-04-01" && $("#to").value === "2020-06-30"`)
	page.require(`document.querySelectorAll(".bar.picked").length === 3`)
	page.enter("#name", "spring")
	page.submit("#create")

	page.require(`(window.unreloaded = true) && $("#snapshot-spring").dataset.status === "INPROGRESS"`)
	page.do(chromedp.Focus(chromedp.CSS("#ask-terminate-spring")))
	page.await(`$("#snapshot-spring").dataset.status !== "INPROGRESS"`)
	page.require(`window.unreloaded && $("#snapshot-spring").dataset.status === "ACTIVE" &&
		$("#spoken").textContent === "spring: Active."`)
	page.require(`document.activeElement.id === "ask-terminate-spring" && !$(".secret code").checkVisibility()`)
	page.click(".secret summary")
	password := get(page, chromedp.Text(chromedp.CSS(".secret code")))

	if testbed.Long() {
		published := newTab(t, page.ctx)
		published.do(chromedp.Navigate(s.snapshot(snapshot.Active, "show", "spring").URL))
		queryOnThePublishedPort(published, password)
	}

	// A change from elsewhere arrives while a password is shown and a form is half filled in.
	page.toFront()
	page.click("#ask-extend-spring")
	page.enter("#retain-spring", "3")
	s.snapshot(snapshot.Active, "extend", "spring", "--retain", "10d")
	page.await(`$(".figures").innerText.includes("10 days")`)
	page.require(`$(".secret").open && $(":popover-open") && document.activeElement === $("#retain-spring")`)
	page.do(chromedp.KeyEvent("0"))
	page.submit("#extend-spring .primary")
	page.require(`$(".figures").innerText.includes("30 days") && $(".notice.good")`)

	// The rest is done without JavaScript.
	disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
	page.do(devTools(emulation.SetScriptExecutionDisabled, disabled), chromedp.Reload())
	page.click("#ask-terminate-spring")
	s.snapshot(snapshot.Active, "show", "spring")
	page.submit("#terminate-spring .danger")
	page.require(`$("[data-name=spring]").dataset.status === "TERMINATED"`)
	eventually(t, "the container is gone", func() bool { return len(s.listDocker("container", "--all")) == 0 })
	if said := complaints(); len(said) > 0 {
		t.Errorf("the browser complained: %q", said)
	}
}

// checkTheFormKeepsUp begins on a form whose name was suggested.
func checkTheFormKeepsUp(page tab) {
	page.t.Helper()
	page.enter("#from", "Q1 2020")
	page.enter("#to", "Q1 2020")
	page.await(`$("#name").value === "q1_2020"`)

	page.submit(`nav a[href="/archive"]`)
	page.require(`history.back() || true`)
	page.await(`$("#from")?.value === "Q1 2020" && $("#name").value === "q1_2020"`)

	page.enter("#to", "2019")
	page.enter("#retain", "1000")
	page.submit("#create")
	page.require(`$("#about-to.error") && $("#about-retain.error")`)
	page.enter("#from", "2019") // This mends the order of the two dates, and leaves the other error.
	page.await(`$("#about-to.hint")?.innerText === "Included to its end." && $("#about-retain.error")`)
	page.enter("#retain", "7")
	page.require(`!$(".error")`)
}

// queryOnThePublishedPort logs in with nothing but the password, and runs the query that the link brought.
func queryOnThePublishedPort(browser tab, password string) {
	browser.t.Helper()
	browser.toFront()
	logInToNeo4jBrowser(browser, password)
	browser.click("[data-testid=editor-Run]")
	browser.await(`document.querySelectorAll("g.relationship").length === 50`)
}

// logInToNeo4jBrowser tries three times, since that page can stay on its form after a login, without an error.
func logInToNeo4jBrowser(browser tab, password string) {
	browser.t.Helper()
	const connected = `document.body.innerText.includes("You are connected")`
	for range 3 {
		browser.enter("[data-testid=password]", password)
		browser.click("[data-testid=connect]")
		if browser.comesTrueWithin(30*time.Second, connected) {
			return
		}
	}
	browser.require(connected)
}
