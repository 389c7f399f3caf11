package launch

import (
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/config"
)

func TestSettingsFollowTheImagesVersion(t *testing.T) {
	settings := config.Default().Snapshots
	settings.Env = map[string]string{
		"NEO4J_server_memory_heap_max__size":             "1g",
		"NEO4J_server_databases_default__to__read__only": "false",
	}
	for _, test := range []struct {
		version    string
		has, lacks []string
	}{
		{
			version: "4.4.44",
			has: []string{
				"dbms.databases.default_to_read_only=true",
				"dbms.connector.bolt.advertised_address=localhost:7576",
				"dbms.memory.heap.max_size=921m",
			},
			lacks: []string{"server.", "internal."},
		},
		{
			version: "5.12.0",
			has:     []string{"server.config.strict_validation.enabled=false"},
			lacks:   []string{"fleet"},
		},
		{
			version: "5.26.30",
			has: []string{
				"server.databases.default_to_read_only=true",
				"dbms.usage_report.enabled=false",
				"strict_validation.enabled=true",
			},
			lacks: []string{"fleet", "heap"},
		},
		{
			version: "2026.08.1",
			has: []string{
				"dbms.fleet_manager.enabled=false",
				"server.fleet_discovery.enabled=false",
				"client.allow_telemetry=false",
			},
			lacks: []string{"heap"},
		},
	} {
		server, err := imageVersion("image", "/var/lib/neo4j/lib/neo4j-kernel-"+test.version+".jar")
		if err != nil || server.Version != test.version {
			t.Fatalf("%s: got %v, %v", test.version, server, err)
		}
		lines := serverSettings(settings, server, settings.Ports[0], readOnly)
		for _, text := range test.has {
			if !strings.Contains(lines, text) {
				t.Errorf("%s: %s is missing from\n%s", test.version, text, lines)
			}
		}
		for _, text := range test.lacks {
			if strings.Contains(lines, text) {
				t.Errorf("%s: %s must not be in\n%s", test.version, text, lines)
			}
		}
	}
}
