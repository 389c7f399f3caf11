package ui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/gateway"
)

const unknownLogin = "coldgraph has not given out this login"

// TestTheGateway has the shared source stand in for the snapshots' servers. As one test, it waits for that once.
func TestTheGateway(t *testing.T) {
	server := testbed.Neo4j(t)
	checks := map[string]func(*fixture, *testbed.Graph){
		"queries pass and are logged":            checkQueriesPassAndAreLogged,
		"a routing driver stays at the gateway":  checkARoutingDriverStays,
		"a login opens no other snapshot":        checkALoginOpensNoOtherSnapshot,
		"what ends closes its connections":       checkWhatEndsClosesItsConnections,
		"a connection can change its user":       checkAConnectionCanChangeItsUser,
		"a refused query leaves the connection":  checkRefusedQueries,
		"only an admin sees others' queries":     checkOnlyAnAdminSeesOthersQueries,
		"another server at the address":          checkAnotherServerAtTheAddress,
		"no query runs without the access log":   checkNoQueryRunsWithoutTheLog,
		"two hundred sessions are open together": checkTwoHundredSessions,
		"a transaction outlasts a stop":          checkATransactionOutlastsAStop,
	}
	var running sync.WaitGroup
	for name, check := range checks {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				f := newCompanyFixture(t).fill("Order").serve()
				f.storeServedSnapshot("q1", server)
				check(f, testbed.Connect(t, server.URL, server.Password))
			})
		})
	}
	running.Wait()
}

func checkQueriesPassAndAreLogged(f *fixture, server *testbed.Graph) {
	access := f.logInAs("ann", testbed.AnalystsGroup).access("q1")
	const query = "UNWIND range(1, 5000) AS i RETURN i, 'Ada' AS name, size($text) AS size, date('2020-01-15') AS day"
	parameters := object{"text": strings.Repeat("Lovelace", 1<<18)}
	direct := server.Run(query, parameters)
	if passed := f.connect(access).Run(query, parameters); fmt.Sprint(passed) != fmt.Sprint(direct) {
		f.t.Error("the gateway gives other rows than the server")
	}
	f.Close()
	f.requireTrail("ann login done", "ann access done q1", "ann connect done q1",
		"ann query begun q1 UNWIND range(?, ?) AS i RETURN i, ? AS name, size($text) AS size, date(?) AS day")
	f.send("GET /api/audit", "").lacks("Ada", "Lovelace", access.Password)
}

func checkARoutingDriverStays(f *fixture, _ *testbed.Graph) {
	access := f.tokenHolder().access("q1")
	access.BoltURL = strings.Replace(access.BoltURL, "bolt://", "neo4j://", 1)
	f.connect(access).Run("RETURN 1 AS routed")
	f.Close()
	f.send("GET /api/audit", "").is(http.StatusOK, "RETURN ? AS routed")
}

func checkALoginOpensNoOtherSnapshot(f *fixture, server *testbed.Graph) {
	f.storeServedSnapshot("q2", server)
	ann := f.logInAs("ann", testbed.AnalystsGroup)
	access := ann.access("q1")
	session, rest, _ := strings.Cut(access.Password, ".")
	_, signature, _ := strings.Cut(rest, ".")
	cookie := must(http.ParseSetCookie(ann.headers[1])).Value
	for _, login := range [][2]string{
		{"q2/ann", access.Password},
		{"none/ann", access.Password},
		{"q1/bob", access.Password},
		{"q1/ann", ann.access("q2").Password},
		{"q1/ann", session + ".9999999999." + signature},
		{"q1/ann", "token." + rest},
		{"q1/ann", cookie},
		{"q1/token", testToken},
		{"q1/neo4j", server.Password},
		{"neo4j", server.Password},
		{"", ""},
	} {
		attempt := gateway.Access{BoltURL: access.BoltURL, User: login[0], Password: login[1]}
		requireRefusal(f.t, f.connect(attempt), "RETURN 1", unknownLogin)
	}
	f.connect(access).Run("RETURN 1")

	f.storeServedSnapshot("q1", server) // A later snapshot takes the name.
	requireRefusal(f.t, f.connect(access), "RETURN 1", unknownLogin)
}

func checkWhatEndsClosesItsConnections(f *fixture, server *testbed.Graph) {
	other := f.restart()
	ends := map[string]func(visitor){
		"has logged out": func(v visitor) { v.send("POST /logout", "").is(http.StatusSeeOther) },
		"has ended":      func(v visitor) { v.send("DELETE /api/snapshots/q1", "").is(http.StatusOK) },
	}
	for phrase, end := range ends {
		for _, process := range []*fixture{f, other} {
			f.storeServedSnapshot("q1", server)
			eve := f.logInAs("eve", testbed.AdminsGroup)
			access := eve.access("q1")
			idle := f.connect(access).Begin("RETURN 1")
			end(eve.at(process))
			requireRefusal(f.t, f.connect(access), "RETURN 1", phrase)
			eventually(f.t, "the server loses the transaction", func() bool {
				const find = "SHOW TRANSACTIONS YIELD transactionId WHERE transactionId = $id RETURN count(*)"
				return server.Int(find, object{"id": idle.ID}) == 0
			})
		}
	}

	f.storeServedSnapshot("q1", server)
	target := must(must(f.openService(f.t.Context())).Target(f.t.Context(), "q1"))
	admin := must(f.authority.CheckToken(f.t.Context(), testToken))
	expired := must(f.gateway.Grant(f.t.Context(), admin, target, time.Now()))
	requireRefusal(f.t, f.connect(expired), "RETURN 1", "has expired")
	f.Close()
	if refused := strings.Count(fmt.Sprint(f.trail()), "eve connect refused q1"); refused != 4 {
		f.t.Errorf("the access log names the user of %d refused logins", refused)
	}
}

func checkAConnectionCanChangeItsUser(f *fixture, server *testbed.Graph) {
	graph := f.connect(f.logInAs("ann", testbed.AnalystsGroup).access("q1"))
	graph.Run("RETURN 1 AS first")
	bob := f.logInAs("bob", testbed.AnalystsGroup).access("q1")
	must(graph.TryAs(bob.User, bob.Password, "RETURN 2 AS second"))
	if _, err := graph.TryAs("neo4j", server.Password, "RETURN 3 AS third"); err == nil {
		f.t.Error("an open connection takes the server's own login")
	}
	f.Close()
	queries := slices.DeleteFunc(f.trail(), func(line string) bool { return !strings.Contains(line, " query ") })
	want := []string{"ann query begun q1 RETURN ? AS first", "bob query begun q1 RETURN ? AS second"}
	if !slices.Equal(queries, want) {
		f.t.Errorf("the access log has %q", queries)
	}
}

func checkRefusedQueries(f *fixture, server *testbed.Graph) {
	graph := f.connect(f.tokenHolder().access("q1"))
	requireRefusal(f.t, graph, "CREATE USER back SET PASSWORD 'a-back-door'", "does not let anyone change the users")
	requireRefusal(f.t, graph, "RETURN '"+strings.Repeat("x", 1<<20)+"'", "pass values as parameters")
	requireRefusal(f.t, graph, "RETURN 1 AS "+strings.Repeat("x", 1<<16), "pass values as parameters")
	graph.Run("RETURN '" + strings.Repeat("x", 1<<19) + "'")
	if users := server.Run("SHOW USERS"); len(users) != 1 {
		f.t.Errorf("the server has the users %v", users)
	}
	f.Close()
	f.requireTrail("token access done q1", "token connect done q1",
		"token query refused q1 CREATE USER back SET PASSWORD ?", "token query refused q1", "token query refused q1",
		"token query begun q1 RETURN ?")
}

func checkOnlyAnAdminSeesOthersQueries(f *fixture, _ *testbed.Graph) {
	const list = "SHOW TRANSACTIONS $id YIELD transactionId RETURN count(*)"
	admin := f.connect(f.logInAs("eve", testbed.AdminsGroup).access("q1"))
	running := admin.Begin("RETURN 1")
	analyst := f.connect(f.logInAs("ann", testbed.AnalystsGroup).access("q1"))
	requireRefusal(f.t, analyst, "SHOW TRANSACTIONS YIELD *", "only admins")
	requireRefusal(f.t, analyst, "TERMINATE TRANSACTION '"+running.ID+"'", "only admins")
	if listed := admin.Int(list, object{"id": running.ID}); listed != 1 {
		f.t.Errorf("an admin finds the transaction %d times", listed)
	}
}

func checkAnotherServerAtTheAddress(f *fixture, server *testbed.Graph) {
	f.storeServedSnapshot("q1", server, func(place *snapshot.Location) { place.Server.StoreID = "another store" })
	requireRefusal(f.t, f.connect(f.tokenHolder().access("q1")), "RETURN 1", "cannot reach this snapshot's server")
}

func checkNoQueryRunsWithoutTheLog(direct *fixture, _ *testbed.Graph) {
	proxy, proxyURL := testbed.ProxyURL(direct.t, direct.settings.Elasticsearch.URL[0])
	f := direct.serve(func(settings *config.Config) { settings.Elasticsearch.URL = []string{proxyURL} })
	graph := f.connect(f.tokenHolder().access("q1"))
	answered := 0
	ask := func() error {
		_, err := graph.Try("RETURN 1")
		if err == nil {
			answered++
		}
		return err
	}
	f.check(ask())
	proxy.Refuse(true)
	proxy.Cut()
	eventually(f.t, "a query is refused", func() bool { return strings.Contains(fmt.Sprint(ask()), "not available") })
	proxy.Refuse(false)
	eventually(f.t, "a query is answered again", func() bool { return ask() == nil })
	f.Close()
	if logged := strings.Count(fmt.Sprint(f.trail()), "query begun"); logged != answered {
		f.t.Errorf("%d queries were answered, and the access log has %d", answered, logged)
	}
}

func checkATransactionOutlastsAStop(f *fixture, _ *testbed.Graph) {
	graph := f.connect(f.tokenHolder().access("q1"))
	open := graph.Begin("RETURN 1")
	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(f.Close)
	eventually(f.t, "no transaction begins", func() bool { return !graph.CanBegin() })
	open.Run("RETURN 2")
	open.Commit()
}

func checkTwoHundredSessions(f *fixture, _ *testbed.Graph) {
	const sessions = 200
	access := f.tokenHolder().access("q1")
	var allOpen, running sync.WaitGroup
	allOpen.Add(sessions)
	awaitTheOthers := func() {
		allOpen.Done()
		allOpen.Wait()
	}
	for number := range int64(sessions) {
		graph := f.connect(access)
		running.Go(func() {
			rows, err := graph.TryAndPause(awaitTheOthers, "RETURN $number AS own", object{"number": number})
			if err != nil || rows[0]["own"] != number {
				f.t.Errorf("session %d gets %v, and the error %v", number, rows, err)
			}
		})
	}
	running.Wait()
	f.Close()
	if logged := strings.Count(fmt.Sprint(f.trail()), "query begun"); logged != sessions {
		f.t.Errorf("the access log has %d queries", logged)
	}
}

func TestTheFilesOfNeo4jBrowser(t *testing.T) {
	f := newCompanyFixture(t).fill("Order")
	place := object{"place": placeAt(snapshot.Address{HTTP: startBrowserStandIn(t), Bolt: "127.0.0.1:1"})}
	f.storeSnapshot("q1", snapshot.Active, place)
	f.storeSnapshot("q2", snapshot.Active, place)
	ann := f.logInAs("ann", testbed.AnalystsGroup)

	page := ann.send("GET /s/q1/browser/", "").is(http.StatusOK, `"user":"q1/ann"`).lacks(f.cookieName())
	policy := page.Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "sandbox ") || strings.Contains(policy, "allow-same-origin") {
		t.Errorf("the policy is %q", policy)
	}
	files := "GET " + regexp.MustCompile(`<base href="(.*?)"`).FindStringSubmatch(page.Body.String())[1]
	script := f.sendAnonymous(files+"assets/main.js", "").is(http.StatusOK, "/browser/assets/main.js")
	if policy := script.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox;") {
		t.Errorf("the policy of a file is %q", policy)
	}
	for _, outside := range []string{"..;/db/neo4j/tx", "%2e%2e/db", "%252e%252e/db", "a%3Fb"} {
		if answer := f.sendAnonymous(files+outside, ""); answer.Code == http.StatusOK {
			t.Errorf("%s is passed on as %s", outside, answer.Body)
		}
	}
	f.sendAnonymous(strings.Replace(files, "/q1/", "/q2/", 1)+"main.js", "").is(http.StatusUnauthorized)
	f.requireTrail("ann login done", "ann open done q1")

	ann.send("POST /logout", "").redirectsTo("/login")
	f.sendAnonymous(files+"main.js", "").is(http.StatusUnauthorized)
}

func TestALinkSaysWhyNeo4jBrowserDoesNotOpen(t *testing.T) {
	const unavailable = http.StatusServiceUnavailable
	f := newCompanyFixture(t).fill("Order")
	ann := f.logInAs("ann", testbed.AnalystsGroup)
	server := httptest.NewServer(http.NotFoundHandler())
	address := server.Listener.Addr().String()
	f.storeSnapshot("q1", snapshot.Active, object{"place": placeAt(snapshot.Address{HTTP: address, Bolt: address})})
	ann.send("GET /s/q1/browser/", "").is(unavailable, "q1 cannot be opened", "has no Neo4j Browser")

	server.Close()
	ann.send("GET /s/q1/browser/", "").is(unavailable, "cannot reach its server").lacks(address, "published port")
	f.send("GET /s/q1/browser/", "").is(unavailable, address, "snapshots.network", "Use its published port")
}
