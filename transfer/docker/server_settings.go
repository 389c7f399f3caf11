package docker

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

const readOnlySetting = "server.databases.default_to_read_only"

// namesIn4 gives the names that differ in 4.4, and "" for a setting that it lacks.
var namesIn4 = map[string]string{
	readOnlySetting:                     "dbms.databases.default_to_read_only",
	"server.memory.heap.max_size":       "dbms.memory.heap.max_size",
	"server.memory.pagecache.size":      "dbms.memory.pagecache.size",
	"server.bolt.advertised_address":    "dbms.connector.bolt.advertised_address",
	"server.http.advertised_address":    "dbms.connector.http.advertised_address",
	"server.http.enabled":               "dbms.connector.http.enabled",
	"db.tx_log.preallocate":             "dbms.tx_log.preallocate",
	"client.allow_telemetry":            "clients.allow_telemetry",
	"internal.dbms.cypher_ip_blocklist": "unsupported.dbms.cypher_ip_blocklist",

	"internal.dbms.bolt.netty_server_shutdown_quiet_period": "unsupported.dbms.bolt.netty_server_shutdown_quiet_period",
	"dbms.usage_report.enabled":                             "",
	"server.config.strict_validation.enabled":               "",
}

var kernelPattern = regexp.MustCompile(`neo4j-kernel-((\d+)\.(\d+)\S*)\.jar`)

// imageVersion reads the name of the kernel's jar, which is there whatever an image is called.
func imageVersion(image, jar string) (server neo4jdb.Server, err error) {
	parts := kernelPattern.FindStringSubmatch(jar)
	if parts == nil {
		return server, fmt.Errorf("%s is not a Neo4j image; correct snapshots.image", image)
	}
	server.Version = parts[1]
	server.Major, _ = strconv.Atoi(parts[2])
	server.Minor, _ = strconv.Atoi(parts[3])
	if !server.AtLeast(4, 4) {
		return server, fmt.Errorf("the image %s holds %s, which is too old for the importer's options; set snapshots.image to 4.4 or later", image, server)
	}
	return server, nil
}

// serverSettings returns lines for neo4j.conf. A variable in snapshots.env replaces any but the one for read-only.
func serverSettings(settings config.Snapshots, server neo4jdb.Server, ports config.PortPair, writable bool) string {
	values := map[string]any{
		readOnlySetting:       !writable,
		"server.http.enabled": !writable,
		// Without these, Browser dials 7687, which may be the live database.
		"server.bolt.advertised_address": net.JoinHostPort(settings.Host, strconv.Itoa(ports.Bolt)),
		"server.http.advertised_address": net.JoinHostPort(settings.Host, strconv.Itoa(ports.HTTP)),

		"server.memory.heap.max_size":  fmt.Sprintf("%dm", settings.Memory>>20*45/100),
		"server.memory.pagecache.size": fmt.Sprintf("%dm", settings.Memory>>20*25/100),
		"db.tx_log.preallocate":        false,

		"dbms.security.allow_csv_import_from_file_urls": false,
		"internal.dbms.cypher_ip_blocklist":             "0.0.0.0/0,::/0",
		"dbms.usage_report.enabled":                     false,
		"client.allow_telemetry":                        false,

		"internal.dbms.bolt.netty_server_shutdown_quiet_period": 0,
		// A version that we have not tried may lack one of these, and would refuse to start.
		"server.config.strict_validation.enabled": slices.Contains([][2]int{{5, 26}, {2026, 8}}, [2]int{server.Major, server.Minor}),
	}
	if server.AtLeast(2026, 3) {
		values["dbms.fleet_manager.enabled"] = false
	}
	if server.AtLeast(2026, 5) {
		values["server.fleet_discovery.enabled"] = false
	}
	var lines strings.Builder
	for _, setting := range slices.Sorted(maps.Keys(values)) {
		name := setting
		if older, differs := namesIn4[setting]; differs && server.Major == 4 {
			name = older
		}
		variable := "NEO4J_" + strings.NewReplacer("_", "__", ".", "_").Replace(name)
		if name != "" && (settings.Env[variable] == "" || setting == readOnlySetting) {
			fmt.Fprintf(&lines, "%s=%v\n", name, values[setting])
		}
	}
	return lines.String()
}

// JVM starts are most of the wait for a small snapshot.
const (
	// The image's own jars need no verifying. The optimising compiler waits for code that is hot after the start.
	servingOptions = "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-AlwaysPreTouch " +
		"-XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000 -XX:Tier4CompileThreshold=150000"
	// For a JVM that lives for seconds. The image chooses a collector for the server, and another for the importer.
	// In Java 11, which 4.4 runs on, ZGC is experimental, and cannot even be switched off without the unlock.
	briefOptions = servingOptions + " -XX:TieredStopAtLevel=1 -XX:+UnlockExperimentalVMOptions " +
		"-XX:-UseG1GC -XX:-UseParallelGC -XX:-UseZGC -XX:-UseShenandoahGC -XX:+UseSerialGC"
	// briefEntities is the most that are imported and indexed in seconds.
	briefEntities = 500_000
	// Within these, there is room for a server to start while the importer runs.
	overlapEntities = 100_000
	overlapMemory   = 1536 << 20
)
