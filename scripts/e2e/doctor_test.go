package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/agents/doctor"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

// overrideAnswers puts a proxy in front of Elasticsearch that gives its own answers to paths with these beginnings. A
// request that could write fails the test.
func (s *site) overrideAnswers(answers map[string]string) {
	target, _ := url.Parse(s.archive.URL)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onlyReads := r.Method == http.MethodGet || r.Method == http.MethodHead ||
			strings.HasSuffix(r.URL.Path, "/_search") || strings.HasSuffix(r.URL.Path, "/_has_privileges")
		if !onlyReads {
			s.t.Errorf("doctor sent %s %s", r.Method, r.URL)
		}
		for path, answer := range answers {
			if strings.HasPrefix(r.URL.Path, path) {
				_, _ = w.Write([]byte(answer))
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	s.t.Cleanup(proxy.Close)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", proxy.URL)
}

func TestDoctorOnAGraph(t *testing.T) {
	g := testbed.Neo4j(t)
	fillReadings(g)
	fillPayments(g)
	g.Run("CREATE (:Invoice {day: '31.01.2020', status: 'OPEN'})")

	t.Run("as init leaves it", func(t *testing.T) {
		s := newBareSite(t)
		s.useSource(g)
		s.useDocker()
		s.overrideAnswers(nil)
		s.setEnv("COLDGRAPH_AMQP_URL", testbed.AMQP(t))
		before := g.Fingerprint()
		s.run(exitOK, "init", "--before", "2022")
		report := s.expectFindings(exitOK,
			"Settings/cutoff ok 1 Jan 2022",
			"Neo4j/version ok", "Neo4j/transactions ok", "Neo4j/writes ok takes",
			"Rules/rule1 ok takenAt, as datetime", "Rules/rule2 ok PAID", "Rules/keys ok Account",
			"Elasticsearch/version ok", "Elasticsearch/shards ok", "Elasticsearch/source ok",
			"Docker/image ok", "Docker/ports ok 2 of 2",
			"Broker/login ok")
		if n := report.Count(doctor.Unchecked); n > 0 {
			t.Errorf("%d checks did not run: %+v", n, report.Findings)
		}
		printed := s.run(exitOK, "doctor").says(elastic.LeastRole(s.archive.Prefix).String(), "0 faults",
			"GRANT SHOW TRANSACTION (*) ON DATABASE `neo4j`", "GRANT TERMINATE TRANSACTION (*) ON DATABASE `neo4j`",
			"on the Community edition every login has all")
		if strings.Contains(printed.stdout.String(), g.Password) {
			t.Error("it printed a password")
		}
		if indices := s.archive.Indices(); len(indices) > 0 || fmt.Sprint(before) != fmt.Sprint(g.Fingerprint()) {
			t.Errorf("it changed the source, or made %v", indices)
		}
	})

	t.Run("with the archive of another source", func(t *testing.T) {
		s := newBareSite(t)
		s.useSource(g)
		const control = `{"body": {"store": "another", "run": {}}}`
		s.archive.Do(http.MethodPut, s.archive.Prefix+"-state/_doc/control", control)
		s.expectFindings(exitFailed,
			"Elasticsearch/source fault --new-store", "Elasticsearch/indices fault did not make it")
	})

	t.Run("with slips in the rules", func(t *testing.T) {
		s := newBareSite(t)
		s.useSource(g)
		s.configure(`archive:
  delete: true
  keys: {Account: ibna}
  rules:
    - {label: Readings, time: takenAt}
    - {label: Reading, time: takenat}
    - {type: PAYD, time: at}
    - {label: Invoice, time: day, unless: {staus: OPEN, hold: true}, take_along: -MEASURES->}
    - {label: Invoice, with_labels: Paid, time: day}
    - {label: Site, with_labels: Sensor, time: at}
    - {type: "*", time: at}
    - {label: Account, tmie: openedOn}
`)
		s.expectFindings(exitFailed,
			"Settings/cutoff unchecked",
			`Settings/file fault did you mean "time"`,
			`Rules/rule1 fault did you mean "Reading"`,
			`Rules/rule2 fault did you mean "takenAt"`,
			`Rules/rule3 fault did you mean "PAID"`,
			`Rules/rule4 fault did you mean "status"`,
			`Rules/rule4 warning "hold"`,
			`Rules/rule4 fault did you mean "MEASURED"`,
			`Rules/rule4 fault set format to "%d.%m.%Y"`,
			"Rules/rule5 fault rule 4",
			"Rules/rule6 fault matches nothing",
			"Rules/rule7 ok epoch milliseconds",
			"Rules/rule8 unchecked",
			`Rules/keys warning did you mean "iban"`)
	})
}

func TestDoctorGoesOnWhenServersAreDown(t *testing.T) {
	s := newBareSite(t)
	s.setEnv("COLDGRAPH_AMQP_URL", "amqp://user:hunter2@"+closedPort(t))
	s.configure("ui: {public_url: https://graphs.example}")
	report := s.expectFindings(exitFailed,
		"Settings/cutoff warning no cutoff", "Webpage/drivers warning ui.bolt_url",
		"Neo4j/login fault cannot reach", "Neo4j/writes unchecked",
		"Rules/rule1 unchecked",
		"Elasticsearch/login ok", "Elasticsearch/indices ok",
		"Docker/engine fault cannot reach", "Docker/engine warning plain TCP", "Docker/image unchecked",
		"Broker/login fault")
	if strings.Contains(fmt.Sprint(report), "hunter2") {
		t.Error("it printed a password")
	}

	s.configure("elasticsearch: {shards: many}\narchive: {delete: true}\nsnapshots: {memory: 1}")
	s.expectFindings(exitFailed, "Settings/file fault line 1", "Settings/file fault line 3", "Settings/cutoff fault",
		"Elasticsearch/login unchecked", "Docker/engine unchecked", "Neo4j/login fault")

	s.configure("archive: [")
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", "http://"+closedPort(t))
	s.expectFindings(exitFailed, "Settings/file fault not valid YAML",
		"Elasticsearch/login fault cannot reach", "Elasticsearch/disk unchecked")
	s.run(exitFailed, "doctor").says("could not check", "FAULT", "-> start it")
}

func TestDoctorOnATroubledCluster(t *testing.T) {
	s := newBareSite(t)
	s.overrideAnswers(map[string]string{
		"/_nodes/_local": `{"nodes": {"a": {"version": "8.3.1", "build_type": "tar", "build_flavor": "default"}}}`,
		"/_nodes/data": `{"nodes": {"a": {"name": "one",
				"fs": {"total": {"total_in_bytes": 1000000, "available_in_bytes": 30000}}},
			"b": {"name": "cache", "roles": ["data_frozen"],
				"fs": {"total": {"total_in_bytes": 1000000, "available_in_bytes": 1}}}}}`,
		"/_cluster/health": `{"status": "yellow", "number_of_data_nodes": 1,
			"active_shards": 18, "unassigned_shards": 2}`,
		"/_cluster/settings": `{"persistent": {"cluster.max_shards_per_node": "20"},
			"defaults": {"cluster.max_shards_per_node": "1000",
				"cluster.routing.allocation.disk.watermark.flood_stage": "95%"}}`,
		"/_security": `{"has_all_requested": false, "cluster": {"monitor": true},
			"index": {"x-*": {"read": true, "create": false}}}`,
	})
	s.expectFindings(exitFailed,
		"Elasticsearch/version warning 8.3.1 is untested",
		"Elasticsearch/disk fault node one",
		"Elasticsearch/health warning yellow",
		"Elasticsearch/shards fault 20 of 20",
		"Elasticsearch/replicas warning one data node",
		"Elasticsearch/privileges fault lacks create on x-* ->")
}

func TestDoctorOnADamagedArchive(t *testing.T) {
	s := newBareSite(t)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "true")
	taken := s.archive.Prefix + "taken"
	free := s.archive.Prefix + "free"
	lost := s.archive.Prefix + "lost"
	s.archive.Do(http.MethodPut, taken, "")
	settings := config.Elasticsearch{
		URL:          []string{s.archive.URL},
		Prefix:       s.archive.Prefix,
		PlainAliases: true,
		Shards:       1,
	}
	archive, err := testarchive.Connect(t.Context(), t, settings)
	must(t, err)
	must(t, archive.Prepare(t.Context()))
	for _, label := range []string{taken, free, lost} {
		_, err := archive.EnsureIndex(t.Context(), format.IndexKey{Kind: format.KindNode, Name: label}, nil)
		must(t, err)
	}
	s.archive.Do(http.MethodDelete, s.archive.Prefix+"-node-"+lost, "")
	report := s.expectFindings(exitFailed,
		"Elasticsearch/indices fault -node-"+lost,
		"Elasticsearch/aliases warning taken by "+taken)
	if strings.Contains(fmt.Sprint(report), free) {
		t.Errorf("it names an alias that is there: %+v", report.Findings)
	}
}

func TestDoctorOnTheEngine(t *testing.T) {
	s := newBareSite(t)
	port := s.useDocker()
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	must(t, err)
	defer listener.Close()
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", "coldgraph-absent:1")
	s.expectFindings(exitFailed,
		"Docker/engine ok",
		"Docker/image warning docker pull coldgraph-absent:1",
		"Docker/ports warning 1 of 2 pairs are held ("+port)
}

func TestDoctorOnAReadOnlySource(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newBareSite(t)
	s.useSource(testbed.StartNeo4j(t, nil)).Restart("server.databases.default_to_read_only=true")
	s.expectFindings(exitFailed, "Neo4j/writes ok read-only")
	s.configure("archive: {delete: true}")
	s.expectFindings(exitFailed, "Neo4j/writes fault read-only")
}

func TestDoctorDoesNotWaitForSilentServers(t *testing.T) {
	testbed.SkipUnlessLong(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	s := newBareSite(t)
	for variable, scheme := range map[string]string{
		"NEO4J_URL":             "bolt",
		"ELASTICSEARCH_URL":     "http",
		"SNAPSHOTS_DOCKER_HOST": "tcp",
		"AMQP_URL":              "amqp",
	} {
		s.setEnv("COLDGRAPH_"+variable, scheme+"://"+silent.Addr().String())
	}
	s.expectFindings(exitFailed,
		"Neo4j/login fault", "Elasticsearch/login fault", "Docker/engine fault", "Broker/login fault")
}

func TestDoctorOnThePage(t *testing.T) {
	s := newSite(t, "")
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	s.withEnv("COLDGRAPH_UI_PUBLIC_URL", "http://graphs.example").
		expectFindings(exitFailed, "Webpage/address warning no TLS", "Webpage/login ok the token")

	around := s.joinCompany()
	s.expectFindings(exitFailed, "Webpage/login ok "+around.publicURL+"/login/callback")
	keys := around.keys.Dir
	s.withEnv("COLDGRAPH_SNAPSHOTS_PORTS", "7575-7576",
		"COLDGRAPH_UI_TLS_CERT_FILE", keys+"/cert.pem", "COLDGRAPH_UI_TLS_KEY_FILE", keys+"/key.pem").
		expectFindings(exitFailed, "Webpage/login warning no query is logged", "Webpage/address warning renew")
	s.withEnv("COLDGRAPH_UI_OIDC_ISSUER", "http://"+closedPort(t),
		"COLDGRAPH_UI_TLS_CERT_FILE", keys+"/key.pem", "COLDGRAPH_UI_TLS_KEY_FILE", keys+"/key.pem").
		expectFindings(exitFailed, "Webpage/login fault ui.oidc.issuer", "Webpage/address fault PEM")
}
