package testbed

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Peer plays Insights' side of the AMQP protocol. It is a plain client, with an exchange and routing keys that no other
// test has.
type Peer struct {
	URL        string
	Exchange   string
	RequestKey string
	DataKey    string
	HealthKey  string
	AgentID    string

	// Both are empty without dead letters.
	DeadLetterExchange string
	DeadLetterQueue    string

	t       testing.TB
	channel *amqp.Channel
	limits  map[string]amqp.Table // the further arguments of each key's queue
}

// QueueOf returns the name of a routing key's queue.
func QueueOf(key string) string { return strings.ReplaceAll(key, ".", "_") }

// NewPeer declares nothing but the dead-letter exchange and its queue, if asked. The peer's exchanges and queues are
// deleted when the test ends, whoever declared them.
func NewPeer(t testing.TB, brokerURL string, deadLetters bool) *Peer {
	t.Helper()
	name := "t" + randomName()
	p := &Peer{
		URL:        brokerURL,
		Exchange:   name,
		RequestKey: name + ".DATAARCHIVAL",
		DataKey:    name + ".DATA",
		HealthKey:  name + ".HEALTH",
		AgentID:    name + "_agent",
		t:          t,
		limits:     map[string]amqp.Table{},
	}
	if deadLetters {
		p.DeadLetterExchange = name + "-dead"
		p.DeadLetterQueue = name + "_dead"
		p.declareDeadLetters()
	}
	// Cleanups run in reverse order, so connecting first keeps the connection open for the cleanup below.
	p.Channel()
	t.Cleanup(func() {
		for _, key := range []string{p.RequestKey, p.DataKey, p.HealthKey, p.AgentID, name + "_dead"} {
			_, _ = p.Channel().QueueDelete(QueueOf(key), false, false, false)
		}
		_ = p.Channel().ExchangeDelete(p.Exchange, false, false)
		_ = p.Channel().ExchangeDelete(name+"-dead", false, false)
	})
	return p
}

func (p *Peer) declareDeadLetters() {
	p.t.Helper()
	err := p.Channel().ExchangeDeclare(p.DeadLetterExchange, "fanout", true, false, false, false, nil)
	check(p.t, "declare the dead-letter exchange", err)
	_, err = p.Channel().QueueDeclare(p.DeadLetterQueue, true, false, false, false, nil)
	check(p.t, "declare the dead-letter queue", err)
	err = p.Channel().QueueBind(p.DeadLetterQueue, "", p.DeadLetterExchange, false, nil)
	check(p.t, "bind the dead-letter queue", err)
}

// Channel returns an open channel. It dials again if the last one is closed, and waits for a broker that is starting.
func (p *Peer) Channel() *amqp.Channel {
	p.t.Helper()
	deadline := time.Now().Add(serverTimeout)
	for p.channel == nil || p.channel.IsClosed() {
		connection, err := amqp.Dial(p.URL)
		if err != nil && time.Now().Before(deadline) {
			time.Sleep(500 * time.Millisecond)
			continue
		}
		check(p.t, "connect to the broker", err)
		p.t.Cleanup(func() { _ = connection.Close() })
		p.channel, err = connection.Channel()
		check(p.t, "open a channel", err)
		check(p.t, "ask for confirms", p.channel.Confirm(false))
	}
	return p.channel
}

// Declare returns the queue of a routing key. It fails if that exists with other arguments.
func (p *Peer) Declare(key string) amqp.Queue {
	p.t.Helper()
	arguments := amqp.Table{}
	maps.Copy(arguments, p.limits[key])
	if p.DeadLetterExchange != "" {
		arguments["x-dead-letter-exchange"] = p.DeadLetterExchange
	}
	check(p.t, "declare the exchange", p.Channel().ExchangeDeclare(p.Exchange, "topic", true, false, false, false, nil))
	queue, err := p.Channel().QueueDeclare(QueueOf(key), true, false, false, false, arguments)
	check(p.t, "declare the queue of "+key, err)
	check(p.t, "bind the queue of "+key, p.Channel().QueueBind(queue.Name, key, p.Exchange, false, nil))
	return queue
}

// LimitDeliveries makes the key's queue anew, as a quorum queue that drops a message which is returned more often.
func (p *Peer) LimitDeliveries(key string, returns int) {
	p.t.Helper()
	p.replaceQueue(key, amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": returns})
}

// LimitLength makes the key's queue anew, as one that refuses further messages while so many wait in it.
func (p *Peer) LimitLength(key string, length int) {
	p.t.Helper()
	p.replaceQueue(key, amqp.Table{"x-max-length": length, "x-overflow": "reject-publish"})
}

func (p *Peer) replaceQueue(key string, limits amqp.Table) {
	p.t.Helper()
	_, err := p.Channel().QueueDelete(QueueOf(key), false, false, false)
	check(p.t, "delete the queue of "+key, err)
	p.limits[key] = limits
	p.Declare(key)
}

// Send declares the key's queue, and publishes to it.
func (p *Peer) Send(key, body string) {
	p.t.Helper()
	p.Declare(key)
	p.Publish(p.Exchange, key, body)
}

// Publish declares nothing, and waits for the broker's confirm.
func (p *Peer) Publish(exchange, key, body string) {
	p.t.Helper()
	message := amqp.Publishing{Body: []byte(body), DeliveryMode: amqp.Persistent}
	confirm, err := p.Channel().PublishWithDeferredConfirm(exchange, key, false, false, message)
	check(p.t, "publish to "+key, err)
	if !confirm.Wait() {
		p.t.Fatalf("the broker did not confirm a message to %s", key)
	}
}

// Take waits for the next message of a queue that exists.
func (p *Peer) Take(queue string) amqp.Delivery {
	p.t.Helper()
	deadline := time.Now().Add(serverTimeout)
	for time.Now().Before(deadline) {
		delivery, found, err := p.Channel().Get(queue, true)
		check(p.t, "read "+queue, err)
		if found {
			return delivery
		}
		time.Sleep(50 * time.Millisecond)
	}
	p.t.Fatalf("no message came to %s", queue)
	return amqp.Delivery{}
}

// Reply waits for the next reply, and returns its one element.
func (p *Peer) Reply() map[string]any {
	p.t.Helper()
	var reply map[string][]map[string]any
	body := p.receive(p.DataKey, &reply)
	if len(reply["data"]) != 1 {
		p.t.Fatalf("a reply has not one element: %s", body)
	}
	return reply["data"][0]
}

// Health waits for the next health message with a status, "success" or "failure", and drops those before it.
func (p *Peer) Health(status string) map[string]any {
	p.t.Helper()
	for {
		var messages []map[string]any
		body := p.receive(p.HealthKey, &messages)
		if len(messages) != 1 {
			p.t.Fatalf("a health message has not one element: %s", body)
		}
		if messages[0]["status"] == status {
			return messages[0]
		}
	}
}

// receive decodes the next message for a routing key into value, and returns its body.
func (p *Peer) receive(key string, value any) []byte {
	p.t.Helper()
	delivery := p.Take(p.Declare(key).Name)
	if delivery.DeliveryMode != amqp.Persistent {
		p.t.Errorf("a message is not persistent: %s", delivery.Body)
	}
	check(p.t, "decode "+string(delivery.Body), json.Unmarshal(delivery.Body, value))
	return delivery.Body
}

// StartBroker starts a broker of the test's own, which may not answer yet. Its data and its URL survive restart.
func StartBroker(t testing.TB) (brokerURL string, restart func()) {
	t.Helper()
	image := imageOf(t, variable(t, "AMQP_CONTAINER"))
	name := throwAwayPrefix + randomName()
	password := randomName()
	address := loopback(reservePorts(t, 1))
	_, err := run([]string{"RABBITMQ_DEFAULT_PASS=" + password}, "docker",
		"run", "--detach", "--name", name, "--hostname", "rabbitmq",
		"--label", throwAwayLabel(t), "--publish", address+":5672",
		"--env", "RABBITMQ_DEFAULT_USER=coldgraph", "--env", "RABBITMQ_DEFAULT_PASS", image)
	check(t, "start the broker's container", err)
	removeAtCleanup(t, name)
	return "amqp://coldgraph:" + password + "@" + address + "/", func() { docker(t, "restart", name) }
}
