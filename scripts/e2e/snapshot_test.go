package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestSnapshotOfNorthwind(t *testing.T) {
	testbed.SkipUnlessLong(t)
	const revenue = `MATCH (c:Customer)-[:PURCHASED]->(o:Order)-[line:ORDERS]->() WHERE o.orderDate STARTS WITH '1997'
		RETURN c.customerID AS customer,
			sum(toInteger(round(toFloat(line.unitPrice) * 100)) * toInteger(line.quantity)) AS cents
		ORDER BY customer`
	const indexes = `SHOW INDEXES YIELD name, type, state, labelsOrTypes, properties WHERE type <> 'LOOKUP'
		RETURN * ORDER BY name`
	s := newSite(t, "archive: {rules: [{label: Order, time: orderDate}]}")
	var wantRevenue, wantIndexes []map[string]any
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Northwind(t))
		wantRevenue = source.Run(revenue)
		wantIndexes = source.Run(indexes)
		s.run(exitOK, "archive", "--before", "1998")
	})
	if wantRevenue == nil {
		t.Skip("needs Northwind")
	}
	s.enableSnapshots(1)
	shown := s.snapshot(snapshot.Active, "create", "y1997", "--from", "1997", "--to", "1997")
	graph := testbed.Connect(t, shown.BoltURL, shown.Password)
	got := []int64{
		shown.Nodes, shown.ContextNodes, shown.Relationships, int64(len(wantIndexes)),
		graph.Int("MATCH (o:Order) RETURN count(o)"),
		graph.Int("MATCH (n) RETURN count(n)"),
		graph.Int("MATCH ()-[r]->() RETURN count(r)"),
	}
	if diff := cmp.Diff([]int64{408, 205, 1621, 5, 408, 408 + 205, 1621}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(wantRevenue, graph.Run(revenue)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(wantIndexes, graph.Run(indexes)); diff != "" {
		t.Error(diff)
	}
	s.run(exitOK, "snapshot", "show", "y1997").
		says("1 Jan 1997 to 31 Dec 1997", "408 nodes, 205 context nodes and 1,621 relationships", shown.Password)
	s.run(exitUsage, "snapshot", "create", "y1997", "--all").says("in use")
	s.run(exitUsage, "snapshot", "create", "y1990", "--from", "1990", "--to", "1990").
		says("--from", "the archive covers 4 Jul 1996")
	s.snapshot(snapshot.Terminated, "terminate", "y1997")
	s.requireSnapshots(0)
}

func TestSnapshotOfTheAwkwardGraph(t *testing.T) {
	s := newSite(t, `archive: {before: 2021, rules: [{label: "*", time: at}]}`)
	var want []string
	t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.FillAwkward()
		want = source.Fingerprint()
		s.run(exitOK, "archive")
	})
	s.enableSnapshots(1)
	create := s.run(exitOK, "snapshot", "create", "awkward", "--all", "--json")
	shown := decode[snapshot.Snapshot](create)
	graph := testbed.Connect(t, shown.BoltURL, shown.Password)
	if diff := cmp.Diff(want, graph.Fingerprint()); diff != "" {
		t.Errorf("%.5000s", diff)
	}

	container := s.listDocker("container")[0]
	for statement, refusal := range map[string]string{
		"CREATE ()":                        "ReadOnly",
		"CREATE INDEX FOR (n:A) ON (n.at)": "ReadOnly",
		"LOAD CSV FROM 'file:///orders.csv' AS row RETURN row":     "allow_csv_import_from_file_urls",
		"LOAD CSV FROM 'http://127.0.0.1:7474/' AS row RETURN row": "blocked", // the snapshot's own page
	} {
		if _, err := graph.Try(statement); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want a refusal with %q", statement, err, refusal)
		}
	}
	const confinement = "{{.Config.User}} {{.HostConfig.Privileged}} {{.HostConfig.CapDrop}} " +
		"{{.HostConfig.SecurityOpt}}{{range .HostConfig.PortBindings}} {{(index . 0).HostIP}}{{end}}"
	got := s.dockerCLI("inspect", "--format", confinement, container)
	if got != "7474:7474 false [ALL] [no-new-privileges] 127.0.0.1 127.0.0.1" {
		t.Errorf("the container is %s", got)
	}
	for _, text := range []string{
		create.stderr.String(),
		s.run(exitOK, "snapshot", "list", "--json").stdout.String(),
		s.dockerCLI("inspect", container),
		s.dockerCLI("logs", container),
		s.dockerCLI("top", container),
	} {
		if strings.Contains(text, shown.Password) {
			t.Errorf("the password is in %.2000s", text)
		}
	}
	checkBrowserLink(t, shown, graph)
}

func checkBrowserLink(t *testing.T, shown snapshot.Snapshot, graph *testbed.Graph) {
	link, err := url.Parse(shown.URL)
	must(t, err)
	rows := graph.Run(link.Query().Get("arg"))
	server := strings.Replace(link.Query().Get("dbms"), "neo4j@", "", 1)
	if len(rows) == 0 || server != shown.BoltURL {
		t.Errorf("%s draws nothing, or opens another server", link)
	}
	if page, err := http.Get(shown.URL); err != nil || page.StatusCode != http.StatusOK {
		t.Errorf("Browser: %v, %v", page, err)
	}
	var discovery struct {
		Bolt string `json:"bolt_direct"`
	}
	answer, err := http.Get("http://" + link.Host)
	must(t, err)
	must(t, json.NewDecoder(answer.Body).Decode(&discovery))
	if discovery.Bolt != shown.BoltURL {
		t.Errorf("the server advertises %q, want %s", discovery.Bolt, shown.BoltURL)
	}
}

// One of the two is built over TLS, and the other through a network that it shares with coldgraph.
func TestSnapshotsExpireWithNoProcessRunning(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t)
	network := s.archive.Prefix
	s.dockerCLI("network", "create", network)
	t.Cleanup(func() { s.dockerCLI("network", "rm", network) })
	s.enableSnapshots(2)
	host, certificates := dockerOverTLS(t)
	remote := s.withEnv("DOCKER_HOST", host, "DOCKER_TLS_VERIFY", "1", "DOCKER_CERT_PATH", certificates)
	onNetwork := s.withEnv("COLDGRAPH_SNAPSHOTS_NETWORK", network)

	unextended := remote.snapshot(snapshot.Active,
		"create", "kept", "--from", "2020-Q1", "--to", "2020-Q1", "--retain", "15s").Expires
	kept := remote.snapshot(snapshot.Active, "extend", "kept", "--retain", "1h")
	brief := onNetwork.snapshot(snapshot.Active, "create", "brief", "--all", "--retain", "10s")
	_, err := testbed.Connect(t, kept.BoltURL, brief.Password).Try("RETURN 1")
	if err == nil || !strings.Contains(err.Error(), "Unauthorized") {
		t.Errorf("another snapshot's password: got %v", err)
	}

	eventually(t, "one container has stopped", func() bool { return len(s.listDocker("container")) < 2 })
	if time.Now().Before(*brief.Expires) {
		t.Errorf("it stopped before %s", brief.Expires)
	}
	t.Logf("the container was gone %s after its time", time.Since(*brief.Expires))
	time.Sleep(time.Until(unextended.Add(7 * time.Second)))
	if orders := testbed.Connect(t, kept.BoltURL, kept.Password).Int("MATCH (o:Order) RETURN count(o)"); orders != 3 {
		t.Errorf("the extended snapshot has %d orders", orders)
	}
	expired := s.listDocker("container", "--all", "--filter", "label=coldgraph.snapshot=brief")[0]
	if said := s.dockerCLI("start", "--attach", expired); !strings.Contains(said, "expired") {
		t.Errorf("started by hand, it said %s", said)
	}
	s.snapshot(snapshot.Terminated, "show", "brief")
	s.requireSnapshots(1)
}
