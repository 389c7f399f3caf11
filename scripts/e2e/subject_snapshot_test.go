package e2e

import (
	"io/fs"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	subjectToken = "the-token"
	subjectPath  = "<-BY-"
	// subjectKey names the customer of newOrdersSite.
	subjectKey = "Customer:name=Ada"
)

// postTo sends a request with the token, and requires the status. The API ignores that the body is declared as a form.
func postTo(t *testing.T, url, body string, status int) string {
	t.Helper()
	request := newRequest(http.MethodPost, url, subjectToken, body)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	got, answer, err := exchange(request)
	must(t, err)
	if got != status {
		t.Fatalf("%s with %s: status %d, want %d\n%s", url, body, got, status, answer)
	}
	return answer
}

// requireKeyless requires that none of the texts has the key's value.
func requireKeyless(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(text, "Ada") {
			t.Errorf("the key is in %.2000s", text)
		}
	}
}

func (s *site) stateRecords() string { return s.storedText(s.archive.Prefix + "-state") }

func TestASubjectOverHTTP(t *testing.T) {
	s := newOrdersSite(t)
	s.setEnv("COLDGRAPH_UI_TOKEN", subjectToken)
	s.setEnv("COLDGRAPH_LOG_LEVEL", "debug")
	page := s.startService("ui")
	post := func(path, body string, status int) string {
		return postTo(t, "http://"+page.address+path, body, status)
	}
	requireMember := func(answer, member, want string) {
		t.Helper()
		if got := gjson.Get(answer, member).String(); got != want {
			t.Errorf("%s is %q, want %q, in %s", member, got, want, answer)
		}
	}

	const body = `{"name": "case", "subject": ["` + subjectKey + `"], "along": ["` + subjectPath + `"]`
	requireMember(post("/api/estimate", body+"}", http.StatusOK), "nodes", "13")
	requireMember(post("/api/estimate", body+`, "from": "2020-Q1", "to": "2020-Q1"}`, http.StatusOK), "nodes", "4")
	created := post("/api/snapshots", body+"}", http.StatusAccepted)
	requireMember(created, "subjects.#", "1")
	requireMember(created, "along.0", subjectPath)
	requireMember(created, "all", "false")
	post("/api/snapshots", body+`, "all": true}`, http.StatusAccepted)
	post("/api/snapshots", `{"name": "case", "subject": ["`+subjectKey+`"]}`, http.StatusConflict)
	post("/api/snapshots", `{"name": "case", "all": true}`, http.StatusConflict)
	unknown := post("/api/snapshots", `{"name": "other", "subject": ["`+subjectKey+`m"]}`, http.StatusBadRequest)
	requireMember(unknown, "field", "subject")
	requireMember(post("/api/estimate", `{"all": true, "along": ["-A->"]}`, http.StatusBadRequest), "field", "along")

	const form = "name=typed&subject=Customer:name%3DAda%0D%0A%0D%0A&along=%3C-BY-"
	for _, path := range []string{"/new/estimate", "/new/update"} {
		if shown := post(path, form, http.StatusOK); !strings.Contains(shown, `"estimated-nodes">13<`) {
			t.Errorf("%s shows %s", path, shown)
		}
	}
	refused := post("/new", form+"%3C-%60%3C/textarea%3E%60-", http.StatusBadRequest)
	if !strings.Contains(refused, "`&lt;/textarea&gt;`-</textarea>") || !strings.Contains(refused, "under the type") {
		t.Errorf("the form does not keep a wrong path as text: %s", refused)
	}
	for _, path := range []string{"/new", "/new/estimate", "/api/estimate"} {
		if status := httpStatus("http://"+page.address+path+"?subject=L:k=1", subjectToken); status != 400 {
			t.Errorf("%s answers %d to a key in its address", path, status)
		}
	}

	listed := s.run(exitOK, "snapshot", "list").says("all years of subject ", "along <-BY-")
	exported := s.exportSubject(exitOK, subjectKey, "--along", subjectPath, "--json")
	requireKeyless(t, created, unknown, page.printed(), listed.printed(), exported.printed(), s.stateRecords())
}

func TestASubjectFromTheFormAndTheBrokerToCypher(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const question = `MATCH (c:Customer {name: 'Ada'})<-[:BY]-(o) RETURN c.name AS name, o.at AS at ORDER BY at`
	s := newSite(t, "archive: {before: 2021, max_delete_percent: 100, rules: [{label: Order, time: at}]}")
	var want []map[string]any
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run(`UNWIND ['Ada', 'Bo'] AS name CREATE (c:Customer {name: name})
			WITH c UNWIND range(2011, 2020) AS year CREATE (:Order {at: date({year: year})})-[:BY]->(c)`)
		want = source.Run(question)
		s.purge()
	})
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_SNAPSHOTS_PASSWORD", sharedPassword)
	s.setEnv("COLDGRAPH_SNAPSHOTS_KEEP_CSV", "true")
	s.setEnv("COLDGRAPH_UI_TOKEN", subjectToken)
	peer := s.joinBroker(false)
	site := s.startService("ui")
	agent := s.startService("agent", "transfer")

	page := startChromium(t)
	complaints := complaintsOf(page)
	page.do(chromedp.Navigate("http://" + site.address + "/login?token=" + subjectToken))
	page.submit(".heading a")
	page.click("details:has(#subject) summary")
	page.enter("#subject", subjectKey)
	page.enter("#along", subjectPath)
	page.enter("#name", "case")
	page.await(`$("#estimated-nodes").innerText === "11"`)
	page.require(`!performance.getEntries().some(({name}) => name.includes("Ada"))`)
	page.submit("#create")
	page.await(`$("#snapshot-case").dataset.status === "ACTIVE"`)
	if said := complaints(); len(said) > 0 {
		t.Errorf("Chromium says %q", said)
	}

	peer.Send(peer.RequestKey, `{"archivalName": "case", "subject": ["`+subjectKey+`"], "along": ["<-BY-"]}`)
	reply := peer.Reply()
	requireOrders(t, reply, "10")
	peer.Send(peer.RequestKey, `{"archivalName": "other", "subject": ["`+subjectKey+`m"]}`)
	failure := peer.Health("failure")["message"].(string)
	if !strings.HasPrefix(failure, "subject: no node") {
		t.Errorf("an unknown key is answered with %q", failure)
	}

	rebuilt := s.snapshot(snapshot.Active, "rebuild", "case")
	got := testbed.Connect(t, rebuilt.BoltURL, sharedPassword).Run(question)
	if len(want) != 10 || !reflect.DeepEqual(got, want) {
		t.Errorf("the snapshot answers %v, and the source answered %v", got, want)
	}
	container := s.dockerCLI("inspect", s.listDocker("container")[0])
	requireKeyless(t, reply["message"].(string), failure, page.text(), container, site.printed(), agent.printed(),
		s.stateRecords())
	must(t, filepath.WalkDir(filepath.Join(s.dir, "work"), func(path string, entry fs.DirEntry, err error) error {
		requireKeyless(t, path)
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".csv") {
			requireKeyless(t, readFile(t, path))
		}
		return err
	}))
}
