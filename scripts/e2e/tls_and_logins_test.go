package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// purgeAndRestore takes the graph of fillReadings, under readingSettings, into the archive and back.
func (s *site) purgeAndRestore(source *testbed.Graph) {
	s.t.Helper()
	original := source.Fingerprint()
	if purge := s.purge(); purge.Nodes.Deleted != 241 || purge.Relationships.Deleted != 241 {
		s.t.Fatalf("deleted %+v and %+v", purge.Nodes, purge.Relationships)
	}
	s.verify(exitOK)
	s.requireArchived(241, 241)
	s.restore(exitOK, 241, 241, "--all", "--hold", "0")
	requireGraph(s.t, source, original)
}

func TestServersBehindTLS(t *testing.T) {
	s := newSite(t, readingSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillReadings(source)
	authority, stranger := testbed.NewAuthority(t), testbed.NewAuthority(t)
	valid, expired := authority.Issue(time.Hour), authority.Issue(-time.Hour)

	s.withEnv("COLDGRAPH_NEO4J_URL", strings.Replace(source.URL, "bolt:", "neo4j:", 1)).purgeAndRestore(source)
	s.setEnv("COLDGRAPH_NEO4J_CA_FILE", authority.File)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_CA_FILE", authority.File)
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt+s://"+behindTLS(t, source.URL, valid, nil))
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", "https://"+behindTLS(t, s.archive.URL, valid, nil))
	s.purgeAndRestore(source)

	for _, c := range []struct{ section, scheme, server string }{
		{section: "neo4j", scheme: "bolt+s://", server: source.URL},
		{section: "neo4j", scheme: "neo4j+s://", server: source.URL},
		{section: "elasticsearch", scheme: "https://", server: s.archive.URL},
	} {
		url := "COLDGRAPH_" + strings.ToUpper(c.section) + "_URL"
		file := "COLDGRAPH_" + strings.ToUpper(c.section) + "_CA_FILE"
		secured := c.scheme + behindTLS(t, c.server, valid, nil)
		s.withEnv(url, secured).run(exitOK, "plan").says("241 nodes")
		s.withEnv(url, secured, file, "").run(exitFailed, "archive").says("unknown authority", c.section+".ca_file")
		s.withEnv(url, secured, file, stranger.File).run(exitFailed, "archive").
			says("unknown authority", c.section+".ca_file")
		s.withEnv(url, byName(secured)).run(exitFailed, "archive").says("wanted to match localhost")
		s.withEnv(url, c.scheme+behindTLS(t, c.server, expired, nil)).run(exitFailed, "archive").says("has expired")
	}

	// The scheme asks for TLS where the server has none, and the other way round.
	s.withEnv("COLDGRAPH_ELASTICSEARCH_URL", strings.Replace(s.archive.URL, "http:", "https:", 1)).
		run(exitFailed, "status").says("no TLS", "http://")
	s.withEnv("COLDGRAPH_NEO4J_URL", strings.Replace(source.URL, "bolt:", "bolt+s:", 1)).
		run(exitFailed, "plan").says("TLS is enabled")
	s.withEnv("COLDGRAPH_NEO4J_CA_FILE", "", "COLDGRAPH_NEO4J_URL", "bolt://"+behindTLS(t, source.URL, valid, nil)).
		run(exitFailed, "plan").says("bolt+s://")
}

// This test runs only doctor. TestSnapshotsExpireWithNoProcessRunning builds a snapshot on such an engine.
func TestDockerBehindTLS(t *testing.T) {
	s := newBareSite(t)
	s.useDocker()
	authority, stranger := testbed.NewAuthority(t), testbed.NewAuthority(t)
	keyPair := authority.Issue(time.Hour)
	engine := func(server testbed.KeyPair, clients *testbed.Authority) *site {
		return s.withEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "tcp://"+behindTLS(t, dockerHost(), server, clients),
			"DOCKER_TLS_VERIFY", "1", "DOCKER_CERT_PATH", keyPair.Dir)
	}
	// The site has no source, so doctor finds a fault each time.
	engine(keyPair, authority).expectFindings(exitFailed, "Docker/engine ok", "Docker/image ok")
	engine(stranger.Issue(time.Hour), authority).
		expectFindings(exitFailed, "Docker/engine fault unknown authority", "Docker/engine fault ca.pem")
	engine(authority.Issue(-time.Hour), authority).expectFindings(exitFailed, "Docker/engine fault has expired")
	engine(keyPair, stranger).expectFindings(exitFailed, "Docker/engine fault cert.pem")
}

func TestElasticsearchWithTheLeastRole(t *testing.T) {
	testbed.SkipUnlessLong(t)
	authority := testbed.NewAuthority(t)
	server := testbed.StartSecuredElasticsearch(t, authority)
	s := newSite(t, readingSettings)
	s.useDocker()
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", server.URL)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_CA_FILE", authority.File)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "true") // the default, which the role does not allow
	s.setEnv("COLDGRAPH_ARCHIVE_LEASE", "30s")
	key := func(role elastic.Role) string {
		request := `{"name": "k", "role_descriptors": {"r": ` + role.String() + `}}`
		return gjson.GetBytes(server.Do(http.MethodPost, "_security/api_key", request), "encoded").Str
	}
	const password = "p@ss #$:wörd"
	server.Do(http.MethodPut, "_security/role/archivist", elastic.LeastRole("by-password").String())
	server.Do(http.MethodPut, "_security/user/ada", `{"password": "`+password+`", "roles": ["archivist"]}`)
	byPassword := s.withEnv(
		"COLDGRAPH_ELASTICSEARCH_PREFIX", "by-password",
		"COLDGRAPH_ELASTICSEARCH_USER", "ada",
		"COLDGRAPH_ELASTICSEARCH_PASSWORD", password)
	byKey := s.withEnv(
		"COLDGRAPH_ELASTICSEARCH_PREFIX", "by-key",
		"COLDGRAPH_ELASTICSEARCH_API_KEY", key(elastic.LeastRole("by-key")))

	for _, login := range []*site{byPassword, byKey} {
		source := login.useSource(testbed.Neo4j(t))
		fillReadings(source)
		server.Do(http.MethodPut, "_index_template/streams", `{"index_patterns": ["by-*"], "data_stream": {}}`)
		login.run(exitRefused, "archive").says("the index template streams")
		server.Do(http.MethodDelete, "_index_template/streams", "")
		login.expectEveryCheck("Elasticsearch/privileges ok")
		login.purgeAndRestore(source)
		login.run(exitOK, "verify", "--sample", "50%")
		login.run(exitOK, "status").says("241 nodes")
		login.find(1, "Reading", "takenAt=2020-01-01T00:00:00Z")
		login.expectEveryCheck("Elasticsearch/aliases warning reading")
	}

	s.run(exitFailed, "status").says("refused the login")
	byPassword.withEnv("COLDGRAPH_ELASTICSEARCH_PASSWORD", "wrong").run(exitFailed, "status").says("refused the login")
	withoutCA := byKey.withEnv("COLDGRAPH_ELASTICSEARCH_CA_FILE", "")
	withoutCA.run(exitFailed, "status").says("unknown authority", "elasticsearch.ca_file")
	withoutCA.withEnv("COLDGRAPH_ELASTICSEARCH_URL", strings.Replace(server.URL, "https:", "http:", 1)).
		run(exitFailed, "status").says("https://")
	reader := elastic.LeastRole("by-key")
	reader.Indices[0].Privileges = []string{"manage", "read"}
	byKey.setEnv("COLDGRAPH_ELASTICSEARCH_API_KEY", key(reader))
	byKey.expectFindings(exitFailed, "Elasticsearch/privileges fault create on by-key-*")
	byKey.run(exitFailed, "archive", "--delete", "--yes").says("denied a request", "coldgraph doctor")
}
