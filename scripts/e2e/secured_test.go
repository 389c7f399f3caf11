package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// purgeAndRestore takes the graph of fillReadings, under readingRules, into the archive and back.
func (s *site) purgeAndRestore(source *testbed.Graph) {
	s.t.Helper()
	original := source.Fingerprint()
	if purge := s.purge(); purge.Nodes.Deleted != 241 || purge.Relationships.Deleted != 241 {
		s.t.Fatalf("deleted %+v and %+v", purge.Nodes, purge.Relationships)
	}
	s.verify(0)
	s.archives(241, 241)
	s.restore(0, 241, 241, "--all", "--hold", "0")
	requireGraph(s.t, source, original)
}

func byName(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

func TestServersBehindTLS(t *testing.T) {
	s := newSite(t, readingRules)
	source := s.use(testbed.Neo4j(t))
	fillReadings(source)
	authority, stranger := testbed.NewAuthority(t), testbed.NewAuthority(t)
	valid, expired := authority.Issue(time.Hour), authority.Issue(-time.Hour)

	s.changed("COLDGRAPH_NEO4J_URL", strings.Replace(source.URL, "bolt:", "neo4j:", 1)).purgeAndRestore(source)
	s.set("COLDGRAPH_NEO4J_CA_FILE", authority.File)
	s.set("COLDGRAPH_ELASTICSEARCH_CA_FILE", authority.File)
	s.set("COLDGRAPH_NEO4J_URL", "bolt+s://"+behindTLS(t, source.URL, valid, nil))
	s.set("COLDGRAPH_ELASTICSEARCH_URL", "https://"+behindTLS(t, s.archive.URL, valid, nil))
	s.purgeAndRestore(source)

	for _, c := range []struct{ section, scheme, server string }{
		{"neo4j", "bolt+s://", source.URL}, {"neo4j", "neo4j+s://", source.URL}, {"elasticsearch", "https://", s.archive.URL},
	} {
		url, file := "COLDGRAPH_"+strings.ToUpper(c.section)+"_URL", "COLDGRAPH_"+strings.ToUpper(c.section)+"_CA_FILE"
		secured := c.scheme + behindTLS(t, c.server, valid, nil)
		s.changed(url, secured).run(0, "plan").says("241 nodes")
		s.changed(url, secured, file, "").run(1, "archive").says("unknown authority", c.section+".ca_file")
		s.changed(url, secured, file, stranger.File).run(1, "archive").says("unknown authority", c.section+".ca_file")
		s.changed(url, byName(secured)).run(1, "archive").says("wanted to match localhost")
		s.changed(url, c.scheme+behindTLS(t, c.server, expired, nil)).run(1, "archive").says("has expired")
	}
	s.changed("COLDGRAPH_ELASTICSEARCH_URL", strings.Replace(s.archive.URL, "http:", "https:", 1)).run(1, "status").says("no TLS", "http://")
	s.changed("COLDGRAPH_NEO4J_URL", strings.Replace(source.URL, "bolt:", "bolt+s:", 1)).run(1, "plan").says("TLS is enabled")
	s.changed("COLDGRAPH_NEO4J_CA_FILE", "", "COLDGRAPH_NEO4J_URL", "bolt://"+behindTLS(t, source.URL, valid, nil)).run(1, "plan").says("bolt+s://")
}

// TestSnapshotsExpireWithNoProcessRunning builds a snapshot on such an engine.
func TestDockerBehindTLS(t *testing.T) {
	s := newBareSite(t)
	s.useEngine()
	authority, stranger := testbed.NewAuthority(t), testbed.NewAuthority(t)
	identity := authority.Issue(time.Hour)
	engine := func(server testbed.KeyPair, clients *testbed.Authority) *site {
		socket := cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock")
		return s.changed("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "tcp://"+behindTLS(t, socket, server, clients),
			"DOCKER_TLS_VERIFY", "1", "DOCKER_CERT_PATH", identity.Dir)
	}
	// The site has no source, so doctor finds a fault each time.
	engine(identity, authority).expectFindings(1, "Docker/engine ok", "Docker/image ok")
	engine(stranger.Issue(time.Hour), authority).expectFindings(1, "Docker/engine fault unknown authority", "Docker/engine fault ca.pem")
	engine(authority.Issue(-time.Hour), authority).expectFindings(1, "Docker/engine fault has expired")
	engine(identity, stranger).expectFindings(1, "Docker/engine fault cert.pem")
}

// serveImage is a registry on loopback that has one image, of one empty file, for one login.
func serveImage(t *testing.T, user, password string) (image string) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	if err := cmp.Or(files.WriteHeader(&tar.Header{Name: "empty"}), files.Close()); err != nil {
		t.Fatal(err)
	}
	const docker = "application/vnd.docker."
	blobs := map[string]string{}
	store := func(content string) (digest string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		blobs[digest] = content
		return digest
	}
	describe := func(kind, content string) string {
		return fmt.Sprintf(`{"mediaType": %q, "size": %d, "digest": %q}`, docker+kind, len(content), store(content))
	}
	settings := fmt.Sprintf(`{"os": "linux", "architecture": %q, "config": {}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`, runtime.GOARCH, store(layer.String()))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, docker+"distribution.manifest.v2+json",
		describe("container.image.v1+json", settings), describe("image.rootfs.diff.tar", layer.String()))
	blobs["latest"] = blobs[store(manifest)]

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			http.Error(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "wrong login"}]}`, http.StatusUnauthorized)
			return
		}
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", docker+"distribution.manifest.v2+json")
		}
		fmt.Fprint(w, blobs[path.Base(r.URL.Path)])
	}))
	t.Cleanup(registry.Close)
	image = registry.Listener.Addr().String() + "/private"
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", image).Run() })
	return image
}

func TestAPullWithARegistryLogin(t *testing.T) {
	const password = "open $esame:#@"
	s := newOrdersSite(t)
	s.hostSnapshots(1)
	image := serveImage(t, "ada", password)
	s.set("COLDGRAPH_SNAPSHOTS_IMAGE", image)
	create := []string{"snapshot", "create", "q1", "--all"}

	s.run(1, create...).says("cannot be pulled", "snapshots.registry_user")
	s.set("COLDGRAPH_SNAPSHOTS_REGISTRY_USER", "ada")
	s.changed("COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD", "wrong").run(1, create...).says("wrong login", "snapshots.registry_password")

	// The image holds no Neo4j, so the build fails after the pull.
	s.changed("COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD", password).run(1, create...).says("is not a Neo4j image", "snapshots.image")
	s.dockerCLI("image", "inspect", image)
	s.requireOnly(0)
}

func TestElasticsearchWithTheLeastRole(t *testing.T) {
	testbed.SkipUnlessLong(t)
	authority := testbed.NewAuthority(t)
	server := testbed.StartSecuredElasticsearch(t, authority)
	s := newSite(t, readingRules)
	s.useEngine()
	s.set("COLDGRAPH_ELASTICSEARCH_URL", server.URL)
	s.set("COLDGRAPH_ELASTICSEARCH_CA_FILE", authority.File)
	s.set("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "true") // the default, which the role does not allow
	s.set("COLDGRAPH_ARCHIVE_LEASE", "30s")
	key := func(role elastic.Role) string {
		return gjson.GetBytes(server.Do(http.MethodPost, "_security/api_key", `{"name": "k", "role_descriptors": {"r": `+role.String()+`}}`), "encoded").Str
	}
	const password = "p@ss #$:wörd"
	server.Do(http.MethodPut, "_security/role/archivist", elastic.LeastRole("by-password").String())
	server.Do(http.MethodPut, "_security/user/ada", `{"password": "`+password+`", "roles": ["archivist"]}`)
	byPassword := s.changed("COLDGRAPH_ELASTICSEARCH_PREFIX", "by-password", "COLDGRAPH_ELASTICSEARCH_USER", "ada", "COLDGRAPH_ELASTICSEARCH_PASSWORD", password)
	byKey := s.changed("COLDGRAPH_ELASTICSEARCH_PREFIX", "by-key", "COLDGRAPH_ELASTICSEARCH_API_KEY", key(elastic.LeastRole("by-key")))

	for _, login := range []*site{byPassword, byKey} {
		source := login.use(testbed.Neo4j(t))
		fillReadings(source)
		login.expectEveryCheck("Elasticsearch/privileges ok")
		login.purgeAndRestore(source)
		login.run(0, "verify", "--sample", "50%")
		login.run(0, "status").says("241 nodes")
		login.find(1, "Reading", "takenAt=2020-01-01T00:00:00Z")
		login.expectEveryCheck("Elasticsearch/aliases warning reading")
	}

	s.run(1, "status").says("refused the login")
	byPassword.changed("COLDGRAPH_ELASTICSEARCH_PASSWORD", "wrong").run(1, "status").says("refused the login")
	byKey.changed("COLDGRAPH_ELASTICSEARCH_CA_FILE", "").run(1, "status").says("unknown authority", "elasticsearch.ca_file")
	byKey.changed("COLDGRAPH_ELASTICSEARCH_CA_FILE", "", "COLDGRAPH_ELASTICSEARCH_URL", strings.Replace(server.URL, "https:", "http:", 1)).run(1, "status").says("https://")
	reader := elastic.LeastRole("by-key")
	reader.Indices[0].Privileges = []string{"manage", "read"}
	byKey.set("COLDGRAPH_ELASTICSEARCH_API_KEY", key(reader))
	byKey.expectFindings(1, "Elasticsearch/privileges fault create on by-key-*")
	byKey.run(1, "archive", "--delete", "--yes").says("denied a request", "coldgraph doctor")
}
