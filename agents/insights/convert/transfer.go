package convert

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

func (c *converter) convertSnapshots(file *agentFile) {
	image := file.text("dockerImageName")
	if tag := file.text("dockerImageTag"); image != "" && tag != "" {
		image += ":" + tag
		file.note("dockerImageTag", "part of snapshots.image")
	}
	c.set(file, "dockerImageName", "snapshots.image", image)
	if host := strings.TrimPrefix(file.text("dockerHost"), "tcp://"); host != "" {
		c.set(file, "dockerHost", "snapshots.docker_host", "tcp://"+oldAddress(file, "dockerHost", host, "dockerPort", 2375))
		file.note("dockerHost", "plain TCP gives control of that host to all who reach the port, so prefer the local socket or TLS")
		file.note("dockerPort", "part of snapshots.docker_host")
	}
	c.set(file, "docker_repo_username", "snapshots.registry_user", file.text("docker_repo_username"))
	c.setSecret(file, "docker_repo_passwd", "snapshots.registry_password")
	c.convertAddress(file)
	c.convertSnapshotLogin(file)
	if workers := file.integer("no_of_processes", 0); workers != 0 {
		c.set(file, "no_of_processes", "snapshots.workers", workers)
	}
	file.noteAll("not needed: a snapshot has volumes of its own, which are removed with it",
		"dynamicTemplate.hostVolume", "dynamicTemplate.mountVolume", "docker_csv_path", "dynamicTemplate.docker_csv_path")
}

// oldAddress joins a host and a port. It refuses a login in the host, which would reach the notes.
func oldAddress(file *agentFile, hostKey, host, portKey string, usualPort int) string {
	if strings.ContainsAny(host, "@/") {
		file.fail(hostKey, "this is not a host; write its name or address alone")
	}
	return net.JoinHostPort(host, strconv.Itoa(file.integer(portKey, usualPort)))
}

func (c *converter) convertAddress(file *agentFile) {
	const hostKey, portsKey = "hostAddress", "dynamicTemplate.hostPort"
	host := file.text(hostKey)
	address, err := netip.ParseAddr(host)
	if err == nil {
		c.set(file, hostKey, "snapshots.bind", host)
	} else if host != "" && host != "localhost" {
		file.note(hostKey, "ports stay on 127.0.0.1 until you set snapshots.bind to this host's IP address")
	}
	if address.IsUnspecified() {
		file.note(hostKey, "set snapshots.host to the name under which users reach this host")
	} else {
		c.set(file, hostKey, "snapshots.host", host)
	}
	var ports config.Ports
	if listed := file.list(portsKey); listed == nil {
		return
	} else if err := ports.UnmarshalText([]byte(strings.Join(listed, ","))); err != nil {
		file.fail(portsKey, "%v", err)
		return
	}
	pairs := make([][]int, len(ports))
	for i, pair := range ports {
		pairs[i] = []int{pair.HTTP, pair.Bolt}
	}
	c.set(file, portsKey, "snapshots.ports", pairs)
}

func (c *converter) convertSnapshotLogin(file *agentFile) {
	const passwordKey = "neo4j_password"
	file.note("neo4j_user_id", "not needed: the user of a snapshot is always neo4j")
	c.setSecret(file, passwordKey, "snapshots.password")
	if password := file.text(passwordKey); password == "" {
		file.note(passwordKey, "Insights shows its users no password, so set %s to one that they know", config.Variable("snapshots.password"))
	} else if err := config.CheckSnapshotPassword(config.Secret(password)); err != nil {
		file.note(passwordKey, "choose a new one: %v", err)
	}
}

func (c *converter) convertBroker(file *agentFile, isTransfer bool) {
	if provider := file.text("mqConfig.providerName"); provider != "" && !strings.EqualFold(provider, "RabbitMQ") {
		file.noteAll("not supported: coldgraph speaks AMQP alone; set amqp.url for a RabbitMQ broker", "mqConfig.", "publish.", "subscribe.")
		return
	}
	if host := file.text("mqConfig.host"); host != "" {
		c.convertBrokerURL(file, host)
	}
	c.set(file, "mqConfig.exchange", "amqp.exchange", file.text("mqConfig.exchange"))
	const deadLetterKey = "mqConfig.enableDeadLetterExchange"
	// Queues must be declared as the winning file's agent declared them, also where it has no dead letters.
	wins := c.find("amqp.url") == nil || c.find("amqp.url").from == file.name
	switch on, used := file.isOn(deadLetterKey), c.find("amqp.dead_letter_exchange") != nil; {
	case on && wins:
		c.set(file, deadLetterKey, "amqp.dead_letter_exchange", "iRecover")
	case on != used:
		file.values[deadLetterKey] = on // a missing key differs too, and needs its line in the notes
		file.note(deadLetterKey, "%t differs from the transfer agent's, which is used for amqp.dead_letter_exchange", on)
	}
	if !isTransfer {
		c.set(file, "publish.health", "amqp.archival_health_key", file.text("publish.health"))
		c.set(file, "agentId", "amqp.archival_agent_id", file.text("agentId"))
		return
	}
	const requestKey = "subscribe.dataArchivalQueue"
	routingKey := file.text(requestKey)
	c.set(file, requestKey, "amqp.queue", strings.ReplaceAll(routingKey, ".", "_"))
	if strings.Contains(routingKey, ".") {
		c.set(file, requestKey, "amqp.routing_keys", []string{routingKey})
	}
	c.set(file, "publish.data", "amqp.data_key", file.text("publish.data"))
	c.set(file, "publish.health", "amqp.health_key", file.text("publish.health"))
	c.set(file, "agentId", "amqp.agent_id", file.text("agentId"))
	c.convertRequestDefaults(file)
}

// convertBrokerURL writes the URL without its password, so that a forgotten variable gives a refused
// login and not an agent without a broker.
func (c *converter) convertBrokerURL(file *agentFile, host string) {
	broker := url.URL{Scheme: "amqp", Host: oldAddress(file, "mqConfig.host", host, "mqConfig.port", 5672)}
	user := file.text("mqConfig.user")
	if user != "" {
		broker.User = url.User(user)
	}
	c.set(file, "mqConfig.host", "amqp.url", broker.String())
	file.noteAll("part of amqp.url", "mqConfig.port", "mqConfig.user")
	variable := config.Variable("amqp.url")
	if setting := c.find("amqp.url"); file.text("mqConfig.password") == "" {
		file.note("mqConfig.password", "empty")
	} else if setting.from != file.name {
		file.note("mqConfig.password", "a secret, not used: both agents log in with %s", variable)
	} else {
		broker.User = url.UserPassword(cmp.Or(user, "guest"), "PASSWORD")
		setting.comment = "set " + variable + "=" + broker.String()
		c.variables = append(c.variables, variable)
		file.note("mqConfig.password", "a secret: %s, with the password percent-encoded (%%2F for /, %%40 for @)", setting.comment)
	}
}

func (c *converter) convertRequestDefaults(file *agentFile) {
	if file.isOn("fetch_all_data") {
		c.set(file, "fetch_all_data", "amqp.request_defaults.all", true)
		file.note("fetch_all_data", "this overrides the dates that the analyst picks, so remove it to honour them")
	} else {
		file.note("fetch_all_data", "off, so a snapshot holds the dates that the analyst picks")
	}
	const key = "es_indexes"
	indices, ok := file.values[key].(map[string]any)
	if !ok && file.has(key) {
		file.fail(key, `an object is expected; write {"*": "*"}, or as in {"git": "node"}`)
	}
	if _, all := indices["*"]; all || len(indices) == 0 {
		file.note(key, "every label and type, which is the default")
		return
	}
	// The old indices are named by label or type in lower case, and those of Insights are upper case.
	names := map[string][]string{}
	for _, index := range slices.Sorted(maps.Keys(indices)) {
		setting, known := map[string]string{"node": "labels", "relationship": "types"}[file.textOf(key, indices[index])]
		if !known {
			file.fail(key, `the kind of the index %.60q is unknown; write "node" or "relationship"`, index)
			return
		}
		names[setting] = append(names[setting], strings.ToUpper(index))
	}
	for _, setting := range slices.Sorted(maps.Keys(names)) {
		c.set(file, key, "amqp.request_defaults."+setting, names[setting])
	}
	file.note(key, "names were put in upper case, so correct any that your graph spells otherwise")
}
