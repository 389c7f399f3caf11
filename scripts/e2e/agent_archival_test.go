package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAgentRefusesWhatWaitingCannotFix(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.run(exitUsage, "agent", "archival").says("no cutoff is set", "archive.older_than")
	s.setEnv("COLDGRAPH_AMQP_URL", "amqps://"+closedPort(t))
	s.setEnv("COLDGRAPH_AMQP_CA_FILE", "missing.pem")
	s.run(exitUsage, "agent", "transfer").says("amqp.ca_file", "missing.pem")
}

func TestAgentArchivalOnItsSchedule(t *testing.T) {
	t.Parallel()
	const settings = "archive: {before: 2021, max_delete_percent: 100, rules: [{label: Order, time: at}], "
	s := newSite(t, settings+`schedule: "@every 1s"}`)
	peer := s.joinBroker(false)
	testbed.Binary(t) // before the source is locked
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`UNWIND range(1, 5) AS month CREATE (:Order {at: date({year: 2020, month: month})})`)
	source.Run("CREATE (:Order {at: date('2020-06-01')})-[:NEXT]->(:Order {at: date('2025-01-01')}), " +
		"(:Order {at: 'soon'})")
	proxy, proxied := testbed.ProxyURL(t, source.URL)
	proxy.Refuse(true)
	s.setEnv("COLDGRAPH_NEO4J_URL", proxied)

	agent := s.startService("agent", "archival")
	began := peer.Health("success")
	failure := peer.Health("failure")
	if failure["toolName"] != "NEO4JARCHIVAL" || failure["execId"] != began["execId"] ||
		!strings.Contains(failure["message"].(string), "Neo4j") {
		t.Errorf("the health messages are %v and %v", began, failure)
	}
	agent.awaitMetrics(map[string]float64{"scheduled_run_failing": 1, `agents{agent="archival"}`: 1})
	agent.awaitHealth(http.StatusOK)
	proxy.Refuse(false)
	copied := agent.awaitMetrics(map[string]float64{
		"scheduled_run_failing":            0,
		`last_run_state{state="finished"}`: 1,
		`backlog{kind="node"}`:             6,
		`last_run_unreadable{kind="node"}`: 1,
	})
	peer.Send(peer.AgentID, `{"action": "STOP"}`)
	agent.expect(exitOK).says("the run failed", "the run is finished")
	if left := nodeCount(source); left != 8 || copied["scheduled_run_failures_total"] < 1 {
		t.Fatalf("without archive.delete, %d nodes are left; the metrics are %v", left, copied)
	}

	s.configure(settings + `schedule: "0 0 29 2 *", delete: true}`)
	agent = s.startService("agent", "archival", "--now")
	want := map[string]float64{
		`backlog{kind="node"}`:          1,
		`last_run_deleted{kind="node"}`: 5,
		`last_run_kept{kind="node"}`:    1,
		"last_run_incomplete":           1,
		"scheduled_run_failures_total":  copied["scheduled_run_failures_total"],
		"run_in_progress":               0,
		"archive_up":                    1,
	}
	purged := agent.awaitMetrics(want)
	next := time.Unix(int64(purged["next_run_timestamp_seconds"]), 0).UTC()
	if next.Format("2 Jan 15:04") != "29 Feb 00:00" {
		t.Errorf("the next run is at %s", next)
	}
	s.setEnv("COLDGRAPH_METRICS_LISTEN", agent.address)
	s.run(exitOK, "agent", "health")
	s.run(exitUsage, "agent", "archival").says("metrics.listen")
	agent.terminate()
	if left := nodeCount(source); left != 3 {
		t.Errorf("with archive.delete, %d nodes are left", left)
	}

	// Any process gives the same figures.
	s.withoutDocker()
	other := s.startService("agent", "transfer")
	want["last_success_timestamp_seconds"] = purged["last_success_timestamp_seconds"]
	want[`agents{agent="archival"}`] = 0
	other.awaitMetrics(want)
	other.awaitHealth(http.StatusServiceUnavailable)
	s.setEnv("COLDGRAPH_METRICS_LISTEN", other.address)
	s.run(exitFailed, "agent", "health").says("503")
	requireAlertsFit(t, other)
}

// requireAlertsFit requires that the agent serves every metric that the example alerts use.
func requireAlertsFit(t *testing.T, agent *service) {
	rules := readFile(t, "../../docs/alerts.yml")
	_, metrics := agent.fetch("/metrics")
	for _, name := range regexp.MustCompile(`coldgraph_\w+`).FindAllString(rules, -1) {
		if !strings.Contains(metrics, "# TYPE "+name+" ") {
			t.Errorf("the example alerts use %s, which is not served", name)
		}
	}
}

func TestAgentsServeWithPartsOff(t *testing.T) {
	t.Parallel()
	const token = "a-token-that-is-long-enough"
	s := newSite(t, "ui: {token: "+token+"}")
	s.withoutDocker()
	proxy, proxied := testbed.ProxyURL(t, s.archive.URL)
	proxy.Refuse(true)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", proxied)
	served := s.startService("serve")
	served.awaitPhrases("scheduled archiving is off", "snapshots are off")
	served.awaitHealth(http.StatusServiceUnavailable)
	proxy.Refuse(false)
	served.awaitHealth(http.StatusOK)
	if status, _ := served.fetch("/metrics"); status != http.StatusUnauthorized {
		t.Errorf("without a login, /metrics answers %d", status)
	}
	served.token = token
	served.awaitMetrics(map[string]float64{
		"archive_up":                 1,
		`snapshots{status="ACTIVE"}`: 0,
		`agents{agent="transfer"}`:   0,
	})

	s.setEnv("COLDGRAPH_METRICS_LISTEN", closedPort(t))
	s.setEnv("COLDGRAPH_UI_LISTEN", served.address)
	s.run(exitOK, "agent", "health")
	s.run(exitFailed, "serve").says("ui.listen")
	proxy.Refuse(true)
	proxy.Cut()
	served.awaitMetrics(map[string]float64{"archive_up": 0})
	served.terminate()
	s.run(exitFailed, "agent", "health").says("nothing listens")
}
