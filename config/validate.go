package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Validate checks all that can be known without a server, and returns the first fault as a *usererror.Error.
// Load and Parse call it; call it again after applying flags. Having no cutoff is no fault.
func (c *Config) Validate() error {
	if found := c.faults(); len(found) > 0 {
		return found[0]
	}
	return nil
}

// faults keeps the first fault found under each key.
type faults []*usererror.Error

func (f *faults) check(key string, err error) {
	if err != nil && !slices.ContainsFunc(*f, func(e *usererror.Error) bool { return e.Setting == key }) {
		*f = append(*f, &usererror.Error{Invalid: true, Setting: key, Cause: err.Error()})
	}
}

func (f *faults) require(key string, holds bool, causeAndMend string) {
	if !holds {
		f.check(key, errors.New(causeAndMend))
	}
}

func (c *Config) faults() faults {
	f := &faults{}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil || c.Timezone == "Local" {
		f.check("timezone", fmt.Errorf("%.60q is not a time zone; write an IANA name such as Europe/Amsterdam, or UTC", c.Timezone))
	}
	c.Neo4j.validate(f)
	c.Elasticsearch.validate(f)
	c.Archive.validate(f, zone)
	c.Snapshots.validate(f)
	c.AMQP.validate(f)
	c.UI.validate(f)
	if c.Metrics.Listen != "" {
		f.check("metrics.listen", checkListen(c.Metrics.Listen))
	}
	f.check("log.format", checkOneOf(c.Log.Format, "text", "json"))
	return *f
}

func (n Neo4j) validate(f *faults) {
	names := n.Names()
	url, err := checkURL(n.URL, "bolt://localhost:7687", n.Flags, "bolt", "bolt+s", "bolt+ssc", "bolt+unix", "neo4j", "neo4j+s", "neo4j+ssc")
	f.check(names.URL, err)
	if err == nil {
		f.require(names.URL, url.Path == "" || url.Host == "", "the URL has a path; remove it, and name a database with "+names.Database)
		f.require(names.CAFile, n.CAFile == "" || strings.HasSuffix(url.Scheme, "+s"),
			"the scheme of "+names.URL+" checks no certificate; use bolt+s:// or neo4j+s://, or remove ca_file")
	}
}

func (e Elasticsearch) validate(f *faults) {
	names := e.Names()
	f.require(names.URL, len(e.URL) > 0, "the list is empty; name a server, as in http://localhost:9200")
	for i, text := range e.URL {
		url, err := checkURL(text, "http://localhost:9200", e.Flags, "http", "https")
		f.check(cmp.Or(e.Flags.URL, fmt.Sprintf("elasticsearch.url[%d]", i)), err)
		f.require(names.CAFile, err != nil || e.CAFile == "" || url.Scheme == "https",
			names.URL+" is not encrypted; use https://, or remove "+cmp.Or(e.Flags.CAFile, "ca_file"))
	}
	f.require(names.APIKey, e.APIKey == "" || e.User == "" && e.Password == "", "a user or a password is set too; keep one way to log in")
	f.require(names.Password, e.Password == "" || e.User != "", "there is no user for this password; set "+names.User)
	f.check("elasticsearch.prefix", checkPattern(e.Prefix, prefixPattern, "part of an index name",
		"use up to 64 lower-case letters, digits, _, - or ., and begin with a letter or a digit"))
	f.check("elasticsearch.shards", checkBetween(e.Shards, 1, 1024))
}

func (a Archive) validate(f *faults, zone *time.Location) {
	f.check("archive.before", checkCutoff(a.Before, a.OlderThan, zone))
	f.check("archive.schedule", checkSchedule(a.Schedule))
	f.require("archive.max_duration", a.MaxDuration.IsZero() || a.MaxDuration.Duration() > 0, "a run would get no time; leave it empty for no limit")
	f.require("archive.max_rate", a.MaxRate >= 0, "the rate is negative; write entities a second, or leave it empty for no limit")
	f.check("archive.batch_size", checkBetween(a.BatchSize, 1, MaxBatchSize))
	f.require("archive.lease", a.Lease.Duration() >= 3*time.Second, "a run could not renew so short a lease; write 3s or more")
	f.check("archive.max_delete_percent", checkBetween(a.MaxDeletePercent, 0, 100))
	f.require("archive.rules", len(a.Rules) > 0, "the list is empty; write a rule, or remove the key for the default one")
	for i, rule := range a.Rules {
		rule.validate(f, fmt.Sprintf("archive.rules[%d].", i), zone)
	}
	for _, label := range slices.Sorted(maps.Keys(a.Keys)) {
		f.check("archive.keys."+label, checkNames(append([]string{label}, a.Keys[label]...)))
	}
}

func (r Rule) validate(f *faults, prefix string, zone *time.Location) {
	f.require(prefix+"type", (r.Label == "") != (r.Type == ""), "a rule is for nodes or for relationships; give it either label or type")
	if r.Type != "" {
		const nodesOnly = "this applies to nodes, and the rule is for a relationship type; remove it"
		f.require(prefix+"with_labels", len(r.WithLabels) == 0, nodesOnly)
		f.require(prefix+"without_labels", len(r.WithoutLabels) == 0, nodesOnly)
		f.require(prefix+"take_along", len(r.TakeAlong) == 0, nodesOnly)
	}
	f.check(prefix+"label", checkNotReserved(r.Label))
	f.check(prefix+"with_labels", checkNotReserved(r.WithLabels...))
	f.check(prefix+"with_labels", checkNames(r.WithLabels))
	f.check(prefix+"with_properties", checkNames(r.WithProperties))
	f.check(prefix+"without_labels", checkNames(r.WithoutLabels))
	for _, label := range r.WithoutLabels {
		f.require(prefix+"without_labels", label != r.Label && !slices.Contains(r.WithLabels, label),
			fmt.Sprintf("%.60q is both required and excluded, so the rule matches nothing; remove one of the two", label))
	}
	for _, property := range slices.Sorted(maps.Keys(r.Unless)) {
		f.check(prefix+"unless", checkNames([]string{property}))
		f.require(prefix+"unless."+property, len(r.Unless[property]) > 0, `no value is listed; write them as in {status: [OPEN, DISPUTED]}, and empty text as [""]`)
	}
	f.check(prefix+"time", checkNames([]string{r.Time}))
	if r.Unit != "" {
		f.check(prefix+"unit", checkOneOf(r.Unit, when.Units()...))
	}
	if r.Earliest != "" {
		_, err := when.ParseDate(r.Earliest, zone)
		f.check(prefix+"earliest", err)
	}
	if r.Format != "" {
		f.check(prefix+"format", when.CheckFormat(r.Format))
	}
	f.check(prefix+"before", checkCutoff(r.Before, r.OlderThan, zone))
}

func (s Snapshots) validate(f *faults) {
	f.check("snapshots.image", checkPattern(s.Image, imagePattern, "an image", "write it as in neo4j:5.26"))
	if s.DockerHost != "" {
		_, err := checkURL(s.DockerHost, "tcp://host:2376 or unix:///var/run/docker.sock", Names{}, "unix", "tcp")
		f.check("snapshots.docker_host", err)
	}
	f.require("snapshots.registry_password", s.RegistryPassword == "" || s.RegistryUser != "", "there is no user for this password; set snapshots.registry_user")
	f.require("snapshots.bind", isIP(s.Bind), "Docker publishes ports on an IP address; write 127.0.0.1, an address of the Docker host, or 0.0.0.0 for all")
	f.require("snapshots.host", isIP(s.Host) || hostPattern.MatchString(s.Host), "this is not a host; write a name or an address alone, without a scheme or a port")
	f.check("snapshots.ports", checkPorts(s.Ports))
	if s.Password != "" {
		f.check("snapshots.password", CheckSnapshotPassword(s.Password))
	}
	f.require("snapshots.memory", s.Memory >= 6<<20, "Docker refuses so little memory; write a size with its unit, as in 2g")
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		f.require("snapshots.env", variablePattern.MatchString(name), `a name is not that of a variable; write each entry as "NAME: value"`)
		f.require("snapshots.env."+name, !strings.HasPrefix(name, "NEO4J_AUTH"), "coldgraph sets the login itself; use snapshots.password")
	}
	f.require("snapshots.max_retain", s.MaxRetain.Duration() > 0, "no snapshot could be kept; write an age such as 90d")
	f.check("snapshots.workers", checkBetween(s.Workers, 1, 1024))
}

func (a AMQP) validate(f *faults) {
	if a.URL != "" {
		f.check("amqp.url", checkBrokerURL(string(a.URL)))
		f.require("amqp.ca_file", a.CAFile == "" || strings.HasPrefix(strings.ToLower(string(a.URL)), "amqps:"),
			"amqp.url is not encrypted; use amqps://, or remove ca_file")
	}
	names := map[string][]string{
		"exchange": {a.Exchange}, "queue": {a.Queue}, "routing_keys": a.RoutingKeys, "data_key": {a.DataKey},
		"health_key": {a.HealthKey}, "agent_id": {a.AgentID}, "archival_health_key": {a.ArchivalHealthKey},
		"archival_agent_id": {a.ArchivalAgentID}, "dead_letter_exchange": {a.DeadLetterExchange},
	}
	for _, key := range slices.Sorted(maps.Keys(names)) {
		for _, name := range names[key] {
			f.require("amqp."+key, len(name) <= 255, "the name is too long for AMQP; use at most 255 bytes")
		}
	}
	f.check("amqp.routing_keys", checkNames(a.RoutingKeys))
	f.check("amqp.request_defaults.labels", checkNames(a.RequestDefaults.Labels))
	f.check("amqp.request_defaults.types", checkNames(a.RequestDefaults.Types))
}

func (u UI) validate(f *faults) {
	f.check("ui.listen", checkListen(u.Listen))
	if u.PublicURL != "" {
		url, err := checkURL(u.PublicURL, "https://example.com/coldgraph", Names{}, "http", "https")
		f.check("ui.public_url", err)
		f.require("ui.public_url", err != nil || url.RawQuery == "", "the URL has a query; end it with the path")
	}
	f.require("ui.token", tokenPattern.MatchString(string(u.Token)), "the token cannot be sent in a header; use printable ASCII without spaces")
}
