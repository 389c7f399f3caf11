package config

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/coldgraph/coldgraph/config/when"
)

const defaultPrefix = "coldgraph"

// Default returns the settings that hold when nothing is configured.
func Default() *Config {
	rule := Rule{WithLabels: []string{"DATA"}, WithProperties: []string{"toolName"}}
	rule.fillDefaults()
	return &Config{
		Timezone: "UTC",
		Neo4j:    Neo4j{URL: "bolt://localhost:7687", User: "neo4j"},
		Elasticsearch: Elasticsearch{
			URL:          []string{"http://localhost:9200"},
			Prefix:       defaultPrefix,
			PlainAliases: true,
			Shards:       1,
		},
		Archive: Archive{
			Schedule:         "0 2 * * *",
			BatchSize:        5000,
			Lease:            when.MustAge("30s"),
			MaxDeletePercent: 25,
			MinAge:           when.MustAge("1d"),
			Rules:            []Rule{rule},
			Keys:             map[string][]string{AnyLabel: {"uuid"}},
		},
		Backup: Backup{KeepFor: when.MustAge("14d")},
		Snapshots: Snapshots{
			Engine:    EngineDocker,
			Image:     "neo4j:5.26",
			Bind:      "127.0.0.1",
			Host:      "localhost",
			Ports:     Ports{{7575, 7576}, {7577, 7578}, {7579, 7580}, {7581, 7582}, {7583, 7584}},
			MaxActive: 5,
			Memory:    2 * gibibyte,
			MaxRetain: when.MustAge("90d"),
			Workers:   runtime.GOMAXPROCS(0),
			WorkDir:   defaultWorkDir(defaultPrefix),
		},
		AMQP: AMQP{
			Exchange:  "coldgraph",
			Queue:     "coldgraph_requests",
			DataKey:   "coldgraph.data",
			HealthKey: "coldgraph.health",
		},
		UI:  UI{Listen: "127.0.0.1:8080", OIDC: OIDC{GroupsClaim: "groups"}},
		Log: Log{Format: "text", Level: slog.LevelInfo},
	}
}

// fillDefaults sets the keys that a rule leaves out.
func (r *Rule) fillDefaults() {
	if r.Type == "" {
		r.Label = cmp.Or(r.Label, AnyLabel)
	}
	r.Time = cmp.Or(r.Time, "inSightsTime")
	r.Unit = cmp.Or(r.Unit, when.UnitAuto)
	r.Earliest = cmp.Or(r.Earliest, "1990")
}

// defaultWorkDir differs by prefix, because two archives may each have a snapshot of the same name.
func defaultWorkDir(prefix string) string {
	cache, err := os.UserCacheDir()
	if err != nil { // a service may have no home folder
		return filepath.Join(os.TempDir(), "coldgraph-"+strconv.Itoa(os.Getuid()), prefix)
	}
	return filepath.Join(cache, "coldgraph", prefix)
}
