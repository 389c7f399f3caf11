package launch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// An accessMode tells the server that people use from the one that a build writes to.
type accessMode int

const (
	readOnly accessMode = iota
	writable
)

const (
	readOnlySetting      = "server.databases.default_to_read_only"
	quietPeriodSetting   = "internal.dbms.bolt.netty_server_shutdown_quiet_period"
	recentQueriesSetting = "internal.datacollector.max_recent_query_count"
)

// These shares of snapshots.memory leave the rest to the JVM itself.
const (
	heapPercent      = 45
	pageCachePercent = 25
)

// namesInNeo4j4 gives the names that differ in 4.4, and "" for a setting that it lacks.
var namesInNeo4j4 = map[string]string{
	readOnlySetting:                     "dbms.databases.default_to_read_only",
	quietPeriodSetting:                  "unsupported.dbms.bolt.netty_server_shutdown_quiet_period",
	recentQueriesSetting:                "unsupported.datacollector.max_recent_query_count",
	"server.memory.heap.max_size":       "dbms.memory.heap.max_size",
	"server.memory.pagecache.size":      "dbms.memory.pagecache.size",
	"server.bolt.advertised_address":    "dbms.connector.bolt.advertised_address",
	"server.http.advertised_address":    "dbms.connector.http.advertised_address",
	"server.http.enabled":               "dbms.connector.http.enabled",
	"db.tx_log.preallocate":             "dbms.tx_log.preallocate",
	"client.allow_telemetry":            "clients.allow_telemetry",
	"internal.dbms.cypher_ip_blocklist": "unsupported.dbms.cypher_ip_blocklist",

	"dbms.usage_report.enabled":               "",
	"server.config.strict_validation.enabled": "",
}

// serverSettings returns lines for neo4j.conf. A variable in snapshots.env replaces any but the one for read-only.
func serverSettings(settings config.Snapshots, server neo4jdb.Server, ports config.PortPair, mode accessMode) string {
	values := settingValues(settings, server, ports, mode)
	var lines strings.Builder
	for _, setting := range slices.Sorted(maps.Keys(values)) {
		name := nameOnServer(setting, server)
		overridden := settings.Env[variableFor(name)] != "" && setting != readOnlySetting
		if name != "" && !overridden {
			fmt.Fprintf(&lines, "%s=%v\n", name, values[setting])
		}
	}
	return lines.String()
}

// settingValues returns the server's settings, by the names that they have from Neo4j 5 on.
func settingValues(
	settings config.Snapshots, server neo4jdb.Server, ports config.PortPair, mode accessMode,
) map[string]any {
	mebibytes := settings.Memory >> 20
	advertised := AddressAt(settings.Host, ports)
	if !ports.IsPublished() {
		// Nothing listens there. The server looks the host up as it starts, which takes ten seconds for any other name
		// where DNS is cut off, as under the Helm chart's network policy.
		advertised = AddressAt("localhost", config.PortPair{HTTP: 1, Bolt: 1})
	}
	values := map[string]any{
		readOnlySetting:       mode == readOnly,
		"server.http.enabled": mode == readOnly,
		// Without these, Browser dials 7687, which may be the live database.
		"server.bolt.advertised_address": advertised.Bolt,
		"server.http.advertised_address": advertised.HTTP,

		"server.memory.heap.max_size":  fmt.Sprintf("%dm", mebibytes*heapPercent/100),
		"server.memory.pagecache.size": fmt.Sprintf("%dm", mebibytes*pageCachePercent/100),
		"db.tx_log.preallocate":        false,
		quietPeriodSetting:             0,

		// A query can read no file and no URL, and the server reports to nobody.
		"dbms.security.allow_csv_import_from_file_urls": false,
		"internal.dbms.cypher_ip_blocklist":             "0.0.0.0/0,::/0",
		"dbms.usage_report.enabled":                     false,
		"client.allow_telemetry":                        false,

		// All people share one user, so db.stats.retrieve would give each the queries of the others, with their values.
		recentQueriesSetting: 0,

		// An untested version may lack one of these settings, and strict validation would keep it from starting.
		"server.config.strict_validation.enabled": isTestedVersion(server),
	}
	if server.AtLeast(2026, 3) {
		values["dbms.fleet_manager.enabled"] = false
	}
	if server.AtLeast(2026, 5) {
		values["server.fleet_discovery.enabled"] = false
	}
	return values
}

func isTestedVersion(server neo4jdb.Server) bool {
	return (server.Major == 5 && server.Minor == 26) || (server.Major == 2026 && server.Minor == 8)
}

// nameOnServer returns what that version calls a setting, or "" if it lacks it.
func nameOnServer(setting string, server neo4jdb.Server) string {
	if oldName, differs := namesInNeo4j4[setting]; differs && server.Major == 4 {
		return oldName
	}
	return setting
}

// variableFor returns the environment variable that the image turns into a setting.
func variableFor(setting string) string {
	return "NEO4J_" + strings.NewReplacer("_", "__", ".", "_").Replace(setting)
}
