package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// MaxBatchSize is the most that archive.batch_size may be.
const MaxBatchSize = 100_000

const (
	maxShards          = 1024
	maxReplicas        = 32
	maxWorkers         = 1024
	maxActiveSnapshots = 1000
	minLease           = 3 * time.Second
	minContainerMemory = 6 * mebibyte
	maxAMQPNameBytes   = 255
)

var (
	prefixPattern     = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)
	repositoryPattern = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,254}$`)
	imagePattern      = regexp.MustCompile(`^[\w\[][\w.:/@\[\]-]*$`)
	variablePattern   = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
)

// Validate checks all that can be known without a server, and returns the first fault. Load and Parse do the same;
// call it again after applying flags. Having no cutoff is no fault.
func (c *Config) Validate() error {
	found := c.faults()
	return found.first()
}

func (c *Config) faults() faults {
	f := &faults{}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil || c.Timezone == "Local" {
		f.add("timezone", fmt.Sprintf("%.60q is not a time zone", c.Timezone),
			"write an IANA name such as Europe/Amsterdam, or UTC")
	}
	c.Neo4j.validate(f)
	c.Elasticsearch.validate(f)
	c.Archive.validate(f, zone)
	c.Backup.validate(f)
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
	url, err := neo4jURL.parseWithoutLogin(n.URL, n.Flags)
	if err != nil {
		f.check(names.URL, err)
		return
	}
	if url.Host != "" && url.Path != "" {
		f.add(names.URL, "the URL has a path", "remove it, and name a database with "+names.Database)
	}
	if n.CAFile != "" && !strings.HasSuffix(url.Scheme, "+s") {
		f.add(names.CAFile, "the scheme of "+names.URL+" checks no certificate",
			"use bolt+s:// or neo4j+s://, or remove ca_file")
	}
}

func (e Elasticsearch) validate(f *faults) {
	names := e.Names()
	if len(e.URL) == 0 {
		f.add(names.URL, "the list is empty", "name a server, as in http://localhost:9200")
	}
	for i, text := range e.URL {
		url, err := elasticsearchURL.parseWithoutLogin(text, e.Flags)
		if err != nil {
			itemKey := fmt.Sprintf("elasticsearch.url[%d]", i)
			f.check(cmp.Or(e.Flags.URL, itemKey), err)
			continue
		}
		if e.CAFile != "" && url.Scheme != "https" {
			caFile := cmp.Or(e.Flags.CAFile, "ca_file")
			f.add(names.CAFile, names.URL+" is not encrypted", "use https://, or remove "+caFile)
		}
	}
	if e.APIKey != "" && (e.User != "" || e.Password != "") {
		f.add(names.APIKey, "a user or a password is set too", "keep one way to log in")
	}
	if e.Password != "" && e.User == "" {
		f.add(names.Password, "there is no user for this password", "set "+names.User)
	}
	if !prefixPattern.MatchString(e.Prefix) {
		f.add("elasticsearch.prefix", fmt.Sprintf("%.80q cannot be part of an index name", e.Prefix),
			"use up to 64 lower-case letters, digits, _, - or ., and begin with a letter or a digit")
	}
	f.check("elasticsearch.shards", checkBetween(e.Shards, 1, maxShards))
	if e.Replicas != nil {
		f.check("elasticsearch.replicas", checkBetween(*e.Replicas, 0, maxReplicas))
	}
}

func (a Archive) validate(f *faults, zone *time.Location) {
	f.check("archive.before", checkCutoff(a.Before, a.OlderThan, zone))
	f.check("archive.schedule", checkSchedule(a.Schedule))
	if !a.MaxDuration.IsZero() && a.MaxDuration.Duration() <= 0 {
		f.add("archive.max_duration", "a run would get no time", "leave it empty for no limit")
	}
	if a.MaxRate < 0 {
		f.add("archive.max_rate", "the rate is negative", "write entities a second, or leave it empty for no limit")
	}
	f.check("archive.batch_size", checkBetween(a.BatchSize, 1, MaxBatchSize))
	if a.Lease.Duration() < minLease {
		f.add("archive.lease", "a run could not renew so short a lease", "write "+minLease.String()+" or more")
	}
	f.check("archive.max_delete_percent", checkBetween(a.MaxDeletePercent, 0, 100))
	if len(a.Rules) == 0 {
		f.add("archive.rules", "the list is empty", "write a rule, or remove the key for the default one")
	}
	for i, rule := range a.Rules {
		prefix := fmt.Sprintf("archive.rules[%d].", i)
		rule.validateKind(f, prefix)
		rule.validateConditions(f, prefix)
		rule.validateTime(f, prefix, zone)
	}
	for _, label := range slices.Sorted(maps.Keys(a.Keys)) {
		f.check("archive.keys."+label, checkNames(label))
		f.check("archive.keys."+label, checkNames(a.Keys[label]...))
	}
	f.check("archive.leave_out", checkNames(a.LeaveOut...))
	f.check("archive.leave_out", a.LeaveOut.checkAgainst(a.Rules))
}

// validateKind checks that a rule is either for nodes or for relationships.
func (r Rule) validateKind(f *faults, prefix string) {
	forNodes := r.Label != ""
	forRelationships := r.Type != ""
	if forNodes == forRelationships {
		f.add(prefix+"type", "a rule is for nodes or for relationships", "give it either label or type")
	}
	if !forRelationships {
		return
	}
	nodesOnly := usererror.New("this applies to nodes, and the rule is for a relationship type", "remove it")
	if len(r.WithLabels) > 0 {
		f.check(prefix+"with_labels", nodesOnly)
	}
	if len(r.WithoutLabels) > 0 {
		f.check(prefix+"without_labels", nodesOnly)
	}
	if len(r.TakeAlong) > 0 {
		f.check(prefix+"take_along", nodesOnly)
	}
}

// validateConditions checks the keys that say what a rule matches.
func (r Rule) validateConditions(f *faults, prefix string) {
	f.check(prefix+"label", checkNotReserved(r.Label))
	f.check(prefix+"with_labels", checkNotReserved(r.WithLabels...))
	f.check(prefix+"with_labels", checkNames(r.WithLabels...))
	f.check(prefix+"with_properties", checkNames(r.WithProperties...))
	f.check(prefix+"without_labels", checkNames(r.WithoutLabels...))
	for _, label := range r.WithoutLabels {
		if label == r.Label || slices.Contains(r.WithLabels, label) {
			cause := fmt.Sprintf("%.60q is both required and excluded, so the rule matches nothing", label)
			f.add(prefix+"without_labels", cause, "remove one of the two")
		}
	}
	for _, property := range slices.Sorted(maps.Keys(r.Unless)) {
		f.check(prefix+"unless", checkNames(property))
		if len(r.Unless[property]) == 0 {
			f.add(prefix+"unless."+property, "no value is listed",
				`write them as in {status: [OPEN, DISPUTED]}, and empty text as [""]`)
		}
	}
}

// validateTime checks the keys that say how a rule's time is read, and when it is due.
func (r Rule) validateTime(f *faults, prefix string, zone *time.Location) {
	f.check(prefix+"time", checkNames(r.Time))
	f.check(prefix+"last_used", checkNames(r.LastUsed...))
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

func (b Backup) validate(f *faults) {
	if b.Repository != "" && !repositoryPattern.MatchString(b.Repository) {
		f.add("backup.repository", fmt.Sprintf("%.80q is not the name of a repository", b.Repository),
			"write the name under which GET _snapshot lists it, and not its folder or bucket")
	}
	if b.KeepFor.Duration() <= 0 {
		f.add("backup.keep_for", "only the newest backup would be kept", "write an age such as 14d")
	}
}

// IsLoginVariable reports whether Neo4j's image takes its login from a variable, which would replace a snapshot's.
func IsLoginVariable(name string) bool { return strings.HasPrefix(name, "NEO4J_AUTH") }

func (s Snapshots) validate(f *faults) {
	s.validateEngine(f)
	if !imagePattern.MatchString(s.Image) {
		f.add("snapshots.image", fmt.Sprintf("%.80q cannot be an image", s.Image), "write it as in neo4j:5.26")
	}
	if s.DockerHost != "" {
		f.check("snapshots.docker_host", checkDockerURL(s.DockerHost))
	}
	if s.RegistryPassword != "" && s.RegistryUser == "" {
		f.add("snapshots.registry_password", "there is no user for this password", "set snapshots.registry_user")
	}
	if !isIP(s.Bind) {
		f.add("snapshots.bind", "Docker publishes ports on an IP address",
			"write 127.0.0.1, an address of the Docker host, or 0.0.0.0 for all")
	}
	if !isHost(s.Host) {
		f.add("snapshots.host", "this is not a host", "write a name or an address alone, without a scheme or a port")
	}
	f.check("snapshots.ports", checkPorts(s.Ports))
	f.check("snapshots.max_active", checkBetween(s.MaxActive, 1, maxActiveSnapshots))
	if s.Password != "" {
		f.check("snapshots.password", CheckSnapshotPassword(s.Password))
	}
	if s.Memory < minContainerMemory {
		f.add("snapshots.memory", "no container starts with so little memory", "write a size with its unit, as in 2g")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !variablePattern.MatchString(name) {
			f.add("snapshots.env", "a name is not that of a variable", `write each entry as "NAME: value"`)
		}
		if IsLoginVariable(name) {
			f.add("snapshots.env."+name, "coldgraph sets the login itself", "use snapshots.password")
		}
	}
	if s.MaxRetain.Duration() <= 0 {
		f.add("snapshots.max_retain", "no snapshot could be kept", "write an age such as 90d")
	}
	f.check("snapshots.workers", checkBetween(s.Workers, 1, maxWorkers))
}

func (a AMQP) validate(f *faults) {
	if a.URL != "" {
		url := string(a.URL)
		f.check("amqp.url", checkBrokerURL(url))
		encrypted := strings.HasPrefix(strings.ToLower(url), "amqps:")
		if a.CAFile != "" && !encrypted {
			f.add("amqp.ca_file", "amqp.url is not encrypted", "use amqps://, or remove ca_file")
		}
	}
	f.check("amqp.agent_id", checkAMQPNames(a.AgentID))
	f.check("amqp.archival_agent_id", checkAMQPNames(a.ArchivalAgentID))
	f.check("amqp.archival_health_key", checkAMQPNames(a.ArchivalHealthKey))
	f.check("amqp.data_key", checkAMQPNames(a.DataKey))
	f.check("amqp.dead_letter_exchange", checkAMQPNames(a.DeadLetterExchange))
	f.check("amqp.exchange", checkAMQPNames(a.Exchange))
	f.check("amqp.health_key", checkAMQPNames(a.HealthKey))
	f.check("amqp.queue", checkAMQPNames(a.Queue))
	f.check("amqp.routing_keys", checkAMQPNames(a.RoutingKeys...))
	f.check("amqp.routing_keys", checkNames(a.RoutingKeys...))
	f.check("amqp.request_defaults.labels", checkNames(a.RequestDefaults.Labels...))
	f.check("amqp.request_defaults.types", checkNames(a.RequestDefaults.Types...))
}
