package config

import "cmp"

// Names says what the user calls the settings of one server, so that an error can name them. They are the keys of the
// settings file, unless a command takes the server from its flags, as `restore --into` does.
type Names struct {
	URL      string
	User     string
	Password string
	CAFile   string
	Database string // Neo4j only
	APIKey   string // Elasticsearch only; empty if the user cannot give one
}

var neo4jKeys = Names{
	URL:      "neo4j.url",
	User:     "neo4j.user",
	Password: "neo4j.password",
	CAFile:   "neo4j.ca_file",
	Database: "neo4j.database",
}

var elasticsearchKeys = Names{
	URL:      "elasticsearch.url",
	User:     "elasticsearch.user",
	Password: "elasticsearch.password",
	CAFile:   "elasticsearch.ca_file",
	APIKey:   "elasticsearch.api_key",
}

// Names returns what the user calls these settings.
func (n Neo4j) Names() Names { return cmp.Or(n.Flags, neo4jKeys) }

// Names returns what the user calls these settings.
func (e Elasticsearch) Names() Names { return cmp.Or(e.Flags, elasticsearchKeys) }

// FromFlags reports whether a command's flags name this cluster, which is then not the archive's.
func (e Elasticsearch) FromFlags() bool { return e.Flags != Names{} }
