package testbed

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Peer is the other side of the AMQP protocol: a plain client that behaves as Insights does, on names of its own.
type Peer struct {
	URL                                     string
	Exchange                                string
	RequestKey, DataKey, HealthKey, AgentID string
	DeadLetterExchange, DeadLetterQueue     string // empty without dead letters

	t       testing.TB
	channel *amqp.Channel
}

// QueueOf returns the name of a routing key's queue.
func QueueOf(key string) string { return strings.ReplaceAll(key, ".", "_") }

// NewPeer declares nothing but the dead-letter exchange and its queue, if asked. What has its names is deleted when the
// test ends.
func NewPeer(t testing.TB, brokerURL string, deadLetters bool) *Peer {
	t.Helper()
	name := "t" + randomName()
	p := &Peer{
		URL: brokerURL, Exchange: name, t: t,
		RequestKey: name + ".DATAARCHIVAL", DataKey: name + ".DATA", HealthKey: name + ".HEALTH", AgentID: name + "_agent",
	}
	if deadLetters {
		p.DeadLetterExchange, p.DeadLetterQueue = name+"-dead", name+"_dead"
		check(t, "declare the dead-letter exchange", p.Channel().ExchangeDeclare(p.DeadLetterExchange, "fanout", true, false, false, false, nil))
		_, err := p.Channel().QueueDeclare(p.DeadLetterQueue, true, false, false, false, nil)
		check(t, "declare the dead-letter queue", err)
		check(t, "bind the dead-letter queue", p.Channel().QueueBind(p.DeadLetterQueue, "", p.DeadLetterExchange, false, nil))
	}
	p.Channel() // so that its cleanup comes after the next
	t.Cleanup(func() {
		for _, key := range []string{p.RequestKey, p.DataKey, p.HealthKey, p.AgentID, name + "_dead"} {
			_, _ = p.Channel().QueueDelete(QueueOf(key), false, false, false)
		}
		_ = p.Channel().ExchangeDelete(p.Exchange, false, false)
		_ = p.Channel().ExchangeDelete(name+"-dead", false, false)
	})
	return p
}

// Channel dials again if the last one is closed, and waits for a broker that is starting.
func (p *Peer) Channel() *amqp.Channel {
	p.t.Helper()
	for deadline := time.Now().Add(patience); p.channel == nil || p.channel.IsClosed(); {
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
	var arguments amqp.Table
	if p.DeadLetterExchange != "" {
		arguments = amqp.Table{"x-dead-letter-exchange": p.DeadLetterExchange}
	}
	check(p.t, "declare the exchange", p.Channel().ExchangeDeclare(p.Exchange, "topic", true, false, false, false, nil))
	queue, err := p.Channel().QueueDeclare(QueueOf(key), true, false, false, false, arguments)
	check(p.t, "declare the queue of "+key, err)
	check(p.t, "bind the queue of "+key, p.Channel().QueueBind(queue.Name, key, p.Exchange, false, nil))
	return queue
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
	confirm, err := p.Channel().PublishWithDeferredConfirm(exchange, key, false, false, amqp.Publishing{Body: []byte(body), DeliveryMode: amqp.Persistent})
	check(p.t, "publish to "+key, err)
	if !confirm.Wait() {
		p.t.Fatalf("the broker did not confirm a message to %s", key)
	}
}

// Take waits for the next message of a queue that exists.
func (p *Peer) Take(queue string) amqp.Delivery {
	p.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		delivery, found, err := p.Channel().Get(queue, true)
		if check(p.t, "read "+queue, err); found {
			return delivery
		}
	}
	p.t.Fatalf("no message came to %s", queue)
	return amqp.Delivery{}
}

// Reply waits for the next reply, and returns its one element.
func (p *Peer) Reply() map[string]any {
	p.t.Helper()
	var reply map[string][]map[string]any
	if body := p.receive(p.DataKey, &reply); len(reply["data"]) != 1 {
		p.t.Fatalf("a reply has not one element: %s", body)
	}
	return reply["data"][0]
}

// Health waits for the next health message with a status, "success" or "failure", and drops those before it.
func (p *Peer) Health(status string) map[string]any {
	p.t.Helper()
	for {
		var messages []map[string]any
		if body := p.receive(p.HealthKey, &messages); len(messages) != 1 {
			p.t.Fatalf("a health message has not one element: %s", body)
		}
		if messages[0]["status"] == status {
			return messages[0]
		}
	}
}

func (p *Peer) receive(key string, value any) []byte {
	p.t.Helper()
	delivery := p.Take(p.Declare(key).Name)
	if delivery.DeliveryMode != amqp.Persistent {
		p.t.Errorf("a message is not persistent: %s", delivery.Body)
	}
	check(p.t, "decode "+string(delivery.Body), json.Unmarshal(delivery.Body, value))
	return delivery.Body
}

// ProxyURL puts a Proxy before a server, and returns the URL that leads through it.
func ProxyURL(t testing.TB, serverURL string) (proxy *TCPProxy, proxiedURL string) {
	t.Helper()
	parsed, err := url.Parse(serverURL)
	check(t, "read a server's URL", err)
	proxy = Proxy(t, parsed.Host)
	parsed.Host = proxy.Addr
	return proxy, parsed.String()
}

// StartBroker starts a broker of the test's own, which may not answer yet. Its data and its URL survive restart.
func StartBroker(t testing.TB) (brokerURL string, restart func()) {
	t.Helper()
	docker := func(env []string, args ...string) string {
		t.Helper()
		out, err := run(env, "docker", args...)
		check(t, "control the broker's container", err)
		return out
	}
	image := docker(nil, "inspect", "--format", "{{.Config.Image}}", variable(t, "AMQP_CONTAINER"))
	name, password, address := throwAwayPrefix+randomName(), randomName(), loopback(reservePorts(t, 1))
	docker([]string{"RABBITMQ_DEFAULT_PASS=" + password}, "run", "--detach", "--name", name, "--hostname", "rabbitmq",
		"--label", "coldgraph.testbed="+variable(t, "NEO4J_CONTAINER"), "--publish", address+":5672",
		"--env", "RABBITMQ_DEFAULT_USER=coldgraph", "--env", "RABBITMQ_DEFAULT_PASS", image)
	t.Cleanup(func() { docker(nil, "rm", "--force", "--volumes", name) })
	return "amqp://coldgraph:" + password + "@" + address + "/", func() { docker(nil, "restart", name) }
}
