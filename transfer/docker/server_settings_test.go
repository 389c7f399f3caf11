package docker

import (
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
)

func TestSettingsFollowTheImagesVersion(t *testing.T) {
	settings := config.Default().Snapshots
	settings.Env = map[string]string{"NEO4J_server_memory_heap_max__size": "1g", "NEO4J_server_databases_default__to__read__only": "false"}
	for version, c := range map[string]struct{ has, lacks string }{
		"4.4.44":    {"dbms.databases.default_to_read_only=true dbms.connector.bolt.advertised_address=localhost:7576 dbms.memory.heap.max_size=921m", "server. internal."},
		"5.12.0":    {"server.config.strict_validation.enabled=false", "fleet"},
		"5.26.30":   {"server.databases.default_to_read_only=true dbms.usage_report.enabled=false strict_validation.enabled=true", "fleet heap"},
		"2026.08.1": {"dbms.fleet_manager.enabled=false server.fleet_discovery.enabled=false client.allow_telemetry=false", "heap"},
	} {
		server, err := imageVersion("image", "/var/lib/neo4j/lib/neo4j-kernel-"+version+".jar")
		if err != nil || server.Version != version {
			t.Fatalf("%s: got %v, %v", version, server, err)
		}
		lines := serverSettings(settings, server, settings.Ports[0], false)
		for text := range strings.FieldsSeq(c.has + " " + c.lacks) {
			if want := strings.Contains(text, "="); strings.Contains(lines, text) != want {
				t.Errorf("%s: want %s to be there: %t\n%s", version, text, want, lines)
			}
		}
	}
	for jar, refusal := range map[string]string{"lib/neo4j-kernel-4.3.2.jar": "too old", "/lib/neo4j-kernel-[0-9]*.jar": "not a Neo4j image"} {
		if _, err := imageVersion("image", jar); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v", jar, err)
		}
	}
}

func TestWherePublishedPortsAreReached(t *testing.T) {
	for _, c := range []struct{ engine, bind, want string }{
		{"unix:///run/docker.sock", "127.0.0.1", "127.0.0.1"},
		{"unix:///run/docker.sock", "0.0.0.0", "127.0.0.1"},
		{"tcp://localhost:2375", "::", "::1"},
		{"tcp://docker.example.com:2376", "0.0.0.0", "docker.example.com"},
		{"tcp://docker.example.com:2376", "192.0.2.7", "192.0.2.7"},
		{"tcp://docker.example.com:2376", "127.0.0.1", ""},
	} {
		engine, err := Open(config.Snapshots{DockerHost: c.engine, Bind: c.bind}, "prefix") // does not dial
		if err != nil {
			t.Fatal(err)
		}
		if got, err := engine.publishedHost(); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
