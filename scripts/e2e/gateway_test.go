package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

func TestAnAnalystGoesFromTheCompanyLoginToAGraph(t *testing.T) {
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_SNAPSHOTS_PORTS", "") // The company login then switches them off.
	around := s.joinCompany()
	serve := s.start("serve")
	page := startChromium(t)
	serve.awaitPhrases("the web page is up")

	page.do(chromedp.Navigate(around.publicURL + "/new?from=2020-Q1&to=2020-Q1"))
	around.logIn(page, "analyst", testbed.AnalystsGroup)
	page.require(`$(".person").innerText === "analyst" && $("#name").value === "q1_2020"`)
	page.submit("#create")
	page.await(`$("#snapshot-q1_2020").dataset.status !== "INPROGRESS"`)
	page.require(`$("#snapshot-q1_2020").dataset.status === "ACTIVE" && !$(".secret")`)
	if ports := s.dockerCLI("port", s.listDocker("container")[0]); ports != "" {
		t.Errorf("the snapshot publishes %s", ports)
	}

	browser := openNeo4jBrowser(page, "q1_2020")
	browser.await(`document.querySelectorAll("g.relationship").length === 3`)
	checkBrowserCannotUseTheAPI(browser, around.publicURL)
	if testbed.Long() {
		checkASecondSnapshotInASecondTab(s, page)
	}
	runInNeo4jBrowser(browser, "MATCH (c {name: 'Ada'})<--(o) RETURN 'orders: ' + count(o)")
	browser.await(`document.body.innerText.includes('"orders: 3"')`)

	page.toFront()
	page.submit("#connect-q1_2020")
	checkADriverThroughOwnTLS(s, around, page)
	checkTheLinkOfAnEndedSnapshot(s, browser)

	_ = serve.Process.Signal(syscall.SIGTERM)
	serve.expect(exitOK)
	checkTheTrail(s)
}

// checkBrowserCannotUseTheAPI does in Neo4j Browser's tab what a script of its own could.
func checkBrowserCannotUseTheAPI(browser tab, publicURL string) {
	browser.t.Helper()
	browser.require(`origin === "null" && opener === null`)
	browser.require(`(async (api) => {
		const attempt = (url, options) => fetch(url, { credentials: "include", ...options })
			.then((response) => response.text(), () => "");
		window.learnt = await attempt(api) + await attempt(api + "/q1_2020", { method: "DELETE" }) +
			await attempt(api.replace("/api", "") + "/q1_2020/terminate", { method: "POST", mode: "no-cors" });
	})("` + publicURL + `/api/snapshots")`)
	browser.await(`window.learnt !== undefined`)
	browser.require(`window.learnt === ""`) // Later steps show that the snapshot still runs.
}

func checkASecondSnapshotInASecondTab(s *site, page tab) {
	s.snapshot(snapshot.Active, "create", "year", "--all")
	page.do(chromedp.Reload())
	page.require(`$("#open-year") && !$("#ask-terminate-year")`) // It is someone else's.
	openNeo4jBrowser(page, "year").await(`document.querySelectorAll("g.relationship").length === 12`)
}

// checkADriverThroughOwnTLS takes the login that a page shows to a second process, which has a certificate.
func checkADriverThroughOwnTLS(s *site, around *company, page tab) {
	t := s.t
	address := closedPort(t)
	own := s.withEnv("COLDGRAPH_UI_LISTEN", address, "COLDGRAPH_UI_PUBLIC_URL", "https://"+address,
		"COLDGRAPH_UI_TLS_CERT_FILE", filepath.Join(around.keys.Dir, "cert.pem"),
		"COLDGRAPH_UI_TLS_KEY_FILE", filepath.Join(around.keys.Dir, "key.pem"))
	own.start("ui")
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: around.authority.Pool}}}
	eventually(t, "the page answers under TLS", func() bool {
		response, err := client.Get("https://" + address + "/healthz")
		return err == nil && response.StatusCode == http.StatusOK
	})
	own.run(exitOK, "agent", "health")

	boltURL := "bolt+s://" + address
	graph := testbed.ConnectAs(t, boltURL, page.textOf("#user"), page.textOf("#password"), around.authority)
	if orders := graph.Int("MATCH (o:Order) RETURN count(o)"); orders != 3 {
		t.Errorf("a driver finds %d orders", orders)
	}
	requireNoPastQueries(t, graph)
	if testbed.Long() {
		snippet := strings.ReplaceAll(page.textOf("#python"), page.textOf("#bolt-url"), boltURL)
		if printed := testbed.Python(t, snippet, around.authority); printed != "3 rows" {
			t.Errorf("the page's Python prints %q", printed)
		}
	}
}

func checkTheLinkOfAnEndedSnapshot(s *site, browser tab) {
	s.snapshot(snapshot.Terminated, "terminate", "q1_2020")
	browser.toFront()
	browser.do(chromedp.Reload())
	browser.require(`$("h1").innerText === "q1_2020 has ended" && $("#rebuild")`)
	if testbed.Long() {
		browser.submit("#rebuild")
		browser.require(`$("h1").innerText === "q1_2020 is being built"`)
		browser.do(chromedp.WaitVisible(chromedp.CSS("g.node")))
	}
}

func checkTheTrail(s *site) {
	printed := s.run(exitOK, "audit", "--json", "--since", "1h", "--limit", "1000")
	var trail []string
	for _, entry := range decode[[]audit.Entry](printed) {
		trail = append(trail, fmt.Sprintf("%s %s %s %s", entry.User, entry.Action, entry.Snapshot, entry.Query))
	}
	for _, want := range []string{
		"analyst login  ",
		"analyst create q1_2020 ",
		"analyst open q1_2020 ",
		"analyst query q1_2020 MATCH (c {name: ?})<--(o) RETURN ? + count(o)",
		"analyst access q1_2020 ",
		app.Operator() + " terminate q1_2020 ",
	} {
		if !slices.Contains(trail, want) {
			s.t.Errorf("the access log lacks %q", want)
		}
	}
	for _, unwanted := range []string{"Ada", "db.labels()", "SHOW "} {
		if strings.Contains(printed.stdout.String(), unwanted) {
			s.t.Errorf("the access log shows %q", unwanted)
		}
	}
	s.run(exitOK, "audit", "--action", "poll").says("CALL db.labels()")
}

// The matrix runs this on each version. Its graph has no index, so its build is the shortest one.
func TestADriverOnAPlainSnapshot(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_SNAPSHOTS_PORTS", "none")
	s.setEnv("COLDGRAPH_UI_TOKEN", "the-token")
	address := s.reserveUIPort()
	s.start("ui")
	s.snapshot(snapshot.Active, "create", "plain", "--all")

	var access gateway.Access
	_, answer := httpCall(http.MethodPost, address+"/api/snapshots/plain/access", "the-token")
	must(t, json.Unmarshal([]byte(answer), &access))
	graph := testbed.ConnectAs(t, access.BoltURL, access.User, access.Password, nil)
	requireCount(t, graph, "(:Order)", 12)
	requireNoPastQueries(t, graph)
}

// requireNoPastQueries requires that one user of a snapshot cannot read what the others have asked.
func requireNoPastQueries(t *testing.T, graph *testbed.Graph) {
	t.Helper()
	graph.Run("RETURN 'a secret'")
	if kept := graph.Run("CALL db.stats.retrieve('QUERIES')"); len(kept) > 0 {
		t.Errorf("the server has kept %d queries", len(kept))
	}
}
