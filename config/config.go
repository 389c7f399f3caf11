package config

import (
	"log/slog"
	"time"
	_ "time/tzdata" // zones must work on a host that has none installed

	"github.com/coldgraph/coldgraph/config/when"
)

// Config is every setting. A field's key also names its variable: neo4j.url is COLDGRAPH_NEO4J_URL.
type Config struct {
	Timezone      string        `yaml:"timezone"`
	Neo4j         Neo4j         `yaml:"neo4j"`
	Elasticsearch Elasticsearch `yaml:"elasticsearch"`
	Archive       Archive       `yaml:"archive"`
	Backup        Backup        `yaml:"backup"`
	Snapshots     Snapshots     `yaml:"snapshots"`
	AMQP          AMQP          `yaml:"amqp"`
	UI            UI            `yaml:"ui"`
	Metrics       Metrics       `yaml:"metrics"`
	Log           Log           `yaml:"log"`
}

// Neo4j is the source database.
type Neo4j struct {
	URL      string `yaml:"url"`
	User     string `yaml:"user"`
	Password Secret `yaml:"password"`
	Database string `yaml:"database"` // empty for the server's default
	CAFile   string `yaml:"ca_file"`

	// Flags is set if a command's flags stand in for the keys above. It is no setting; see Names.
	Flags Names `yaml:"-" json:"-"`
}

// Elasticsearch is the cluster that holds the archive.
type Elasticsearch struct {
	URL          []string `yaml:"url"`
	User         string   `yaml:"user"`
	Password     Secret   `yaml:"password"`
	APIKey       Secret   `yaml:"api_key"`
	CAFile       string   `yaml:"ca_file"`
	Prefix       string   `yaml:"prefix"`
	PlainAliases bool     `yaml:"plain_aliases"`
	Shards       int      `yaml:"shards"`
	Replicas     *int     `yaml:"replicas"` // nil leaves it to the cluster's size and demands

	// Flags is set if a command's flags stand in for the keys above. It is no setting; see Names.
	Flags Names `yaml:"-" json:"-"`
}

// Archive says what is due, when it is copied, and what guards its deletion.
type Archive struct {
	OlderThan        when.Age            `yaml:"older_than"`
	Before           string              `yaml:"before"` // a date, as written
	Schedule         string              `yaml:"schedule"`
	MaxDuration      when.Age            `yaml:"max_duration"` // unset for no limit
	MaxRate          float64             `yaml:"max_rate"`     // entities a second; 0 for no limit
	BatchSize        int                 `yaml:"batch_size"`
	Lease            when.Age            `yaml:"lease"`
	Delete           bool                `yaml:"delete"`
	CutLinks         bool                `yaml:"cut_links"`
	MaxDeletePercent float64             `yaml:"max_delete_percent"`
	MinAge           when.Age            `yaml:"min_age"`
	KeepFor          when.Age            `yaml:"keep_for"` // unset for ever
	Rules            []Rule              `yaml:"rules"`
	Keys             map[string][]string `yaml:"keys"` // by label, or AnyLabel
	LeaveOut         LeaveOut            `yaml:"leave_out"`
}

// Backup says where the archive is backed up, and for how long. Without a repository it is not.
type Backup struct {
	Repository string   `yaml:"repository"` // a snapshot repository that Elasticsearch has
	KeepFor    when.Age `yaml:"keep_for"`
}

// Snapshots says how ranges are served as containers.
type Snapshots struct {
	Engine           string            `yaml:"engine"` // EngineDocker or EngineKubernetes
	Image            string            `yaml:"image"`
	DockerHost       string            `yaml:"docker_host"` // empty leaves the choice to the Docker client
	RegistryUser     string            `yaml:"registry_user"`
	RegistryPassword Secret            `yaml:"registry_password"`
	Network          string            `yaml:"network"`
	Bind             string            `yaml:"bind"`
	Host             string            `yaml:"host"`
	Ports            Ports             `yaml:"ports"`
	MaxActive        int               `yaml:"max_active"` // counts only without ports
	Password         Secret            `yaml:"password"`   // empty for one generated for each snapshot
	Memory           Bytes             `yaml:"memory"`
	Env              map[string]string `yaml:"env"`
	MaxRetain        when.Age          `yaml:"max_retain"`
	Workers          int               `yaml:"workers"`
	WorkDir          string            `yaml:"work_dir"`
	KeepCSV          bool              `yaml:"keep_csv"`
	Kubernetes       Kubernetes        `yaml:"kubernetes"`
}

// AMQP is the message broker. Without a URL there is none.
type AMQP struct {
	URL                Secret          `yaml:"url"`
	CAFile             string          `yaml:"ca_file"`
	Exchange           string          `yaml:"exchange"`
	Queue              string          `yaml:"queue"`
	RoutingKeys        []string        `yaml:"routing_keys"`
	DataKey            string          `yaml:"data_key"`
	HealthKey          string          `yaml:"health_key"`
	AgentID            string          `yaml:"agent_id"`
	ArchivalHealthKey  string          `yaml:"archival_health_key"` // empty where it equals HealthKey
	ArchivalAgentID    string          `yaml:"archival_agent_id"`   // empty where it equals AgentID
	RequestDefaults    RequestDefaults `yaml:"request_defaults"`
	DeadLetterExchange string          `yaml:"dead_letter_exchange"`
}

// RequestDefaults fills in what a snapshot request from the broker leaves out.
type RequestDefaults struct {
	All    bool     `yaml:"all"`
	Labels []string `yaml:"labels"`
	Types  []string `yaml:"types"`
}

// UI is the web page and the HTTP API.
type UI struct {
	Listen    string `yaml:"listen"`
	PublicURL string `yaml:"public_url"` // without a trailing slash
	BoltURL   string `yaml:"bolt_url"`   // empty to derive it; see DriverURL
	Token     Secret `yaml:"token"`

	TLSCertFile string `yaml:"tls_cert_file"`
	TLSKeyFile  string `yaml:"tls_key_file"`
	OIDC        OIDC   `yaml:"oidc"`
}

// OIDC is the company's login. Without an issuer there is only the token.
type OIDC struct {
	Issuer       string   `yaml:"issuer"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret Secret   `yaml:"client_secret"` // empty for a public client
	GroupsClaim  string   `yaml:"groups_claim"`
	Analysts     []string `yaml:"analysts"` // groups
	Admins       []string `yaml:"admins"`   // groups
	Scopes       []string `yaml:"scopes"`   // empty to choose by what the provider offers
	CAFile       string   `yaml:"ca_file"`
}

// Metrics is where an agent that runs alone serves its metrics. Without an address it serves none.
type Metrics struct {
	Listen string `yaml:"listen"`
}

// Log says how much is logged, and how.
type Log struct {
	Format string     `yaml:"format"` // "text" or "json"
	Level  slog.Level `yaml:"level"`
}

// Zone returns the zone that Timezone names. It panics on a name that Validate refuses, since any
// other zone would move the cutoff.
func (c *Config) Zone() *time.Location {
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		panic(err)
	}
	return zone
}
