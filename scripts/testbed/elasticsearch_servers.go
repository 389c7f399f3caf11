package testbed

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A SearchNode is an Elasticsearch server of the test's own, from the image of the shared one.
type SearchNode struct {
	*Archive
	Container string // also the node's name
}

// StartElasticsearch starts a server with a heap such as "512m".
func StartElasticsearch(t testing.TB, heap string) SearchNode {
	t.Helper()
	port := reservePorts(t, 1)
	node := createSearchNode(t, throwAwayPrefix+randomName(), port, publish(port),
		"discovery.type=single-node", "xpack.security.enabled=false", javaOptions(heap))
	docker(t, "start", node.Container)
	node.Await("wait_for_status=yellow")
	return node
}

func javaOptions(heap string) string {
	return fmt.Sprintf("ES_JAVA_OPTS=-Xms%s -Xmx%[1]s -XX:TieredStopAtLevel=1", heap)
}

// StartSecuredElasticsearch starts a server with security on, and with TLS under a certificate of the authority. Its
// Archive acts as a superuser.
func StartSecuredElasticsearch(t testing.TB, authority *Authority) SearchNode {
	t.Helper()
	port := reservePorts(t, 1)
	node := createSearchNode(t, throwAwayPrefix+randomName(), port, publish(port),
		"discovery.type=single-node",
		"xpack.security.enabled=true",
		"xpack.security.http.ssl.enabled=true",
		"xpack.security.http.ssl.certificate=cert.pem",
		"xpack.security.http.ssl.key=key.pem")
	keyPair := authority.Issue(24 * time.Hour)
	password := randomName()
	for _, file := range []string{"cert.pem", "key.pem"} {
		docker(t, "cp", filepath.Join(keyPair.Dir, file), node.Container+":/usr/share/elasticsearch/config/")
	}
	if strings.HasPrefix(searchImage(t), "coldgraph-standin-") {
		install := filepath.Join(repositoryRoot(), "scripts", "tools", "standin", "analysis", "install")
		_, err := run(nil, install, node.Container)
		check(t, "complete the stand-in", err)
	}
	docker(t, "start", node.Container)
	docker(t, "exec", node.Container, "elasticsearch-users", "useradd", "admin", "-p", password, "-r", "superuser")
	node.URL = strings.Replace(node.URL, "http:", "https:", 1)
	trusting := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority.Pool}}
	node.client = &http.Client{Transport: asAdmin{password: password, next: trusting}}
	node.Await("wait_for_status=yellow")
	return node
}

// asAdmin adds the superuser's login to every request.
type asAdmin struct {
	password string
	next     http.RoundTripper
}

func (a asAdmin) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth("admin", a.password)
	return a.next.RoundTrip(request)
}

// StartElasticsearchCluster starts a cluster of small nodes in the zones a, b and so on. Their Archives have one
// prefix. They meet on the loopback of one more container, since on any other address they would demand the host's
// limits to be those for production.
func StartElasticsearchCluster(t testing.TB, size int) []SearchNode {
	t.Helper()
	const firstTransportPort = 9300
	host := throwAwayPrefix + randomName()
	firstHTTPPort := reservePorts(t, size)
	args := []string{"run", "--detach", "--name", host, "--label", throwAwayLabel(t), "--entrypoint", "sleep"}
	var names, seeds []string
	for i := range size {
		args = append(args, publish(firstHTTPPort+i))
		names = append(names, fmt.Sprint(host, "-", i))
		seeds = append(seeds, loopback(firstTransportPort+i))
	}
	docker(t, append(args, searchImage(t), "infinity")...)
	removeAtCleanup(t, host)

	var nodes []SearchNode
	for i, name := range names {
		node := createSearchNode(t, name, firstHTTPPort+i, "--network=container:"+host,
			"xpack.security.enabled=false",
			"transport.host=127.0.0.1",
			fmt.Sprintf("node.attr.zone=%c", 'a'+i),
			fmt.Sprint("transport.port=", firstTransportPort+i),
			"discovery.seed_hosts="+strings.Join(seeds, ","),
			"cluster.initial_master_nodes="+strings.Join(names, ","))
		nodes = append(nodes, node)
	}
	docker(t, append([]string{"start"}, names...)...)
	for _, node := range nodes {
		node.Await(fmt.Sprint("wait_for_nodes=", size))
	}
	return nodes
}

// createSearchNode creates a container without starting it. The flag says how its port is reached.
func createSearchNode(t testing.TB, name string, port int, flag string, settings ...string) SearchNode {
	t.Helper()
	args := []string{"create", "--name", name, "--label", throwAwayLabel(t), flag}
	defaults := []string{
		"node.name=" + name, fmt.Sprint("http.port=", port), javaOptions("384m"), "xpack.ml.enabled=false",
		"cluster.routing.allocation.disk.threshold_enabled=false", "ingest.geoip.downloader.enabled=false",
		"path.repo=/tmp/backups",
	}
	settings = append(defaults, settings...) // the later of two values holds
	if strings.Contains(searchImage(t), "opensearch") {
		settings = forOpenSearch(settings)
	}
	for _, setting := range settings {
		args = append(args, "--env", setting)
	}
	docker(t, append(args, searchImage(t))...)
	removeAtCleanup(t, name)
	archive := &Archive{URL: "http://" + loopback(port), Prefix: "coldgraph", t: t, client: http.DefaultClient}
	return SearchNode{Archive: archive, Container: name}
}

// forOpenSearch drops or renames the variables that only Elasticsearch knows.
func forOpenSearch(settings []string) []string {
	renamed := strings.NewReplacer("ES_JAVA_OPTS", "OPENSEARCH_JAVA_OPTS", "master_nodes", "cluster_manager_nodes")
	known := []string{"DISABLE_INSTALL_DEMO_CONFIG=true", "DISABLE_SECURITY_PLUGIN=true"}
	for _, setting := range settings {
		if !strings.HasPrefix(setting, "xpack.") && !strings.HasPrefix(setting, "ingest.geoip.") {
			known = append(known, renamed.Replace(setting))
		}
	}
	return known
}

func publish(port int) string { return fmt.Sprintf("--publish=%s:%d", loopback(port), port) }

func searchImage(t testing.TB) string {
	t.Helper()
	return imageOf(t, variable(t, "ELASTICSEARCH_CONTAINER"))
}

// Await waits until the cluster's health meets conditions such as "wait_for_status=green&wait_for_nodes=2".
func (n SearchNode) Await(conditions string) {
	n.t.Helper()
	err := awaitContainer(n.t, n.Container, time.Second, func() error {
		_, err := n.try(http.MethodGet, "/_cluster/health?timeout=5s&"+conditions, "")
		return err
	})
	if err != nil {
		n.t.Fatalf("Elasticsearch did not meet %s: %v", conditions, err)
	}
}
