package convert

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/config"
)

const (
	defaultBrokerPort = 5672
	defaultBrokerUser = "guest"
	// oldDeadLetterExchange is the name that Insights always uses.
	oldDeadLetterExchange = "iRecover"
)

// convertBroker fills the section amqp: first with the keys that both agents have, and then, by convertMessages, with
// those of this file's agent.
func (c *converter) convertBroker(file *agentFile, convertMessages func(*agentFile)) {
	provider := file.text("mqConfig.providerName")
	if provider != "" && !strings.EqualFold(provider, "RabbitMQ") {
		file.noteAll("not supported: coldgraph speaks AMQP alone; set amqp.url for a RabbitMQ broker",
			"mqConfig.", "publish.", "subscribe.")
		return
	}
	c.convertBrokerURL(file)
	c.setText(file, "mqConfig.exchange", "amqp.exchange")
	c.convertDeadLetters(file)
	convertMessages(file)
}

// convertBrokerURL writes the URL without its password, and does not leave it out like other secrets. A forgotten
// variable then gives a refused login, and not an agent that runs without a broker.
func (c *converter) convertBrokerURL(file *agentFile) {
	const hostKey, portKey, userKey = "mqConfig.host", "mqConfig.port", "mqConfig.user"
	const passwordKey = "mqConfig.password"
	host := file.text(hostKey)
	if host == "" {
		return
	}
	broker := url.URL{Scheme: "amqp", Host: file.address(hostKey, host, portKey, defaultBrokerPort)}
	user := file.text(userKey)
	if user != "" {
		broker.User = url.User(user)
	}
	c.set(file, hostKey, "amqp.url", broker.String())
	file.noteAll("part of amqp.url", portKey, userKey)

	chosen := c.find("amqp.url")
	variable := config.Variable("amqp.url")
	switch {
	case file.text(passwordKey) == "":
		file.note(passwordKey, "empty")
	case chosen.from != file.name:
		file.note(passwordKey, "a secret, not used: both agents log in with %s", variable)
	default:
		broker.User = url.UserPassword(cmp.Or(user, defaultBrokerUser), "PASSWORD")
		chosen.comment = "set " + variable + "=" + broker.String()
		c.secretVariables = append(c.secretVariables, variable)
		file.note(passwordKey, "a secret: %s, with the password percent-encoded (%%2F for /, %%40 for @)",
			chosen.comment)
	}
}

// convertDeadLetters follows the file that gave the broker, also where that has no dead letters. Queues must be
// declared just as its agent declared them.
func (c *converter) convertDeadLetters(file *agentFile) {
	const key = "mqConfig.enableDeadLetterExchange"
	broker := c.find("amqp.url")
	decides := broker == nil || broker.from == file.name
	enabled := file.isOn(key)
	enabledEarlier := c.find("amqp.dead_letter_exchange") != nil
	switch {
	case enabled && decides:
		c.set(file, key, "amqp.dead_letter_exchange", oldDeadLetterExchange)
	case enabled != enabledEarlier:
		file.values[key] = enabled // a missing key differs too, and only a key with a value gets a line in the notes
		file.note(key, "%t differs from the transfer agent's, which is used for amqp.dead_letter_exchange", enabled)
	}
}

func (c *converter) convertArchiverMessages(file *agentFile) {
	c.setText(file, "publish.health", "amqp.archival_health_key")
	c.setText(file, "agentId", "amqp.archival_agent_id")
}

func (c *converter) convertTransferMessages(file *agentFile) {
	// Insights names a queue after its routing key, with underscores for the dots.
	const requestKey = "subscribe.dataArchivalQueue"
	routingKey := file.text(requestKey)
	c.set(file, requestKey, "amqp.queue", strings.ReplaceAll(routingKey, ".", "_"))
	if strings.Contains(routingKey, ".") {
		c.set(file, requestKey, "amqp.routing_keys", []string{routingKey})
	}
	c.setText(file, "publish.data", "amqp.data_key")
	c.setText(file, "publish.health", "amqp.health_key")
	c.setText(file, "agentId", "amqp.agent_id")
	c.convertFetchAll(file)
	c.convertIndices(file)
}

func (c *converter) convertFetchAll(file *agentFile) {
	const key = "fetch_all_data"
	if !file.isOn(key) {
		file.note(key, "off, so a snapshot holds the dates that the analyst picks")
		return
	}
	c.set(file, key, "amqp.request_defaults.all", true)
	file.note(key, "this overrides the dates that the analyst picks, so remove it to honour them")
}

// convertIndices turns the old indices that a snapshot is made from into labels and types.
func (c *converter) convertIndices(file *agentFile) {
	const key = "es_indexes"
	kindByIndex, isObject := file.values[key].(map[string]any)
	if !isObject && file.hasAny(key) {
		file.fail(key, `an object is expected; write {"*": "*"}, or as in {"git": "node"}`)
	}
	if _, hasWildcard := kindByIndex["*"]; hasWildcard || len(kindByIndex) == 0 {
		file.note(key, "every label and type, which is the default")
		return
	}
	var labels, types []string
	for _, index := range slices.Sorted(maps.Keys(kindByIndex)) {
		// An old index is named after its label or type in lower case, and those of Insights are upper case.
		name := strings.ToUpper(index)
		switch file.asText(key, kindByIndex[index]) {
		case "node":
			labels = append(labels, name)
		case "relationship":
			types = append(types, name)
		default:
			file.fail(key, `the kind of the index %.60q is unknown; write "node" or "relationship"`, index)
			return
		}
	}
	if len(labels) > 0 {
		c.set(file, key, "amqp.request_defaults.labels", labels)
	}
	if len(types) > 0 {
		c.set(file, key, "amqp.request_defaults.types", types)
	}
	file.note(key, "names were put in upper case, so correct any that your graph spells otherwise")
}
