package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// joinBroker points the site at the broker, and returns the peer that plays Insights there.
func (s *site) joinBroker(deadLetters bool) *testbed.Peer {
	peer := testbed.NewPeer(s.t, testbed.AMQP(s.t), deadLetters)
	for key, value := range map[string]string{
		"URL":                  peer.URL,
		"EXCHANGE":             peer.Exchange,
		"QUEUE":                testbed.QueueOf(peer.RequestKey),
		"DATA_KEY":             peer.DataKey,
		"HEALTH_KEY":           peer.HealthKey,
		"AGENT_ID":             peer.AgentID,
		"DEAD_LETTER_EXCHANGE": peer.DeadLetterExchange,
	} {
		s.setEnv("COLDGRAPH_AMQP_"+key, value)
	}
	return peer
}

func (s *site) withoutDocker() {
	s.setEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "unix://"+filepath.Join(s.dir, "none"))
}

// A service is a process that listens.
type service struct {
	*process
	address string
	token   string
}

// startService starts an agent, or serve, on a port that the system picks.
func (s *site) startService(args ...string) *service {
	s.t.Helper()
	s.setEnv("COLDGRAPH_METRICS_LISTEN", "127.0.0.1:0")
	s.setEnv("COLDGRAPH_UI_LISTEN", "127.0.0.1:0")
	p := s.start(args...)
	announced := regexp.MustCompile(`(?:healthz address=|web page is up.*url=http://)([\w.]+:\d+)`)
	p.awaitLog("the address", announced.MatchString)
	return &service{process: p, address: announced.FindStringSubmatch(p.stderr.String())[1]}
}

// awaitPhrases waits until the log has each phrase.
func (p *process) awaitPhrases(phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		p.awaitLog(phrase, func(log string) bool { return strings.Contains(log, phrase) })
	}
}

func (v *service) terminate() {
	v.t.Helper()
	_ = v.Process.Signal(syscall.SIGTERM)
	v.expect(exitOK)
}

func (v *service) fetch(path string) (status int, body string) {
	v.t.Helper()
	status, body, err := exchange(newRequest(http.MethodGet, "http://"+v.address+path, v.token, ""))
	if err != nil {
		v.t.Fatalf("%v\n%s", err, &v.stderr)
	}
	return status, body
}

func (v *service) awaitHealth(want int) {
	v.t.Helper()
	eventually(v.t, "/healthz answers "+strconv.Itoa(want), func() bool {
		status, _ := v.fetch("/healthz")
		return status == want
	})
}

// metrics returns the product's series, without the prefix of their names.
func (v *service) metrics() map[string]float64 {
	v.t.Helper()
	status, body := v.fetch("/metrics")
	if status != http.StatusOK {
		v.t.Fatalf("/metrics answers %d: %s", status, body)
	}
	series := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^coldgraph_(.+) (\S+)$`).FindAllStringSubmatch(body, -1) {
		series[match[1]], _ = strconv.ParseFloat(match[2], 64)
	}
	return series
}

// awaitMetrics returns all series once these have these values.
func (v *service) awaitMetrics(want map[string]float64) (got map[string]float64) {
	v.t.Helper()
	defer func() {
		if v.t.Failed() {
			v.t.Logf("want %v\ngot %v\n%s", want, got, &v.stderr)
		}
	}()
	eventually(v.t, "the metrics fit", func() bool {
		got = v.metrics()
		for name, value := range want {
			found, exists := got[name]
			if !exists || found != value {
				return false
			}
		}
		return true
	})
	return got
}
