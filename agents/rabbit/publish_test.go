package rabbit_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAQueueWithOtherArgumentsIsUsedAsItIs(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), true)
	queue := peer.Declare(peer.DataKey) // with a dead-letter exchange, which the publisher's settings lack
	settings := settingsOf(peer)
	settings.DeadLetterExchange = ""

	message := rabbit.Message{Route: rabbit.KeyRoute(peer.DataKey), Body: []byte("hello")}
	check(t, rabbit.Publish(t.Context(), settings, message))
	if got := peer.Take(queue.Name); string(got.Body) != "hello" || got.Expiration != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAMessageThatTheBrokerRefusesIsAFailure(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	peer.LimitLength(peer.DataKey, 0)

	err := rabbit.Publish(t.Context(), settingsOf(peer), rabbit.Message{Route: rabbit.KeyRoute(peer.DataKey)})
	if !errors.Is(err, rabbit.ErrRefused) || !strings.Contains(err.Error(), "length limit") {
		t.Errorf("got %v", err)
	}

	proxy, proxyURL := testbed.ProxyURL(t, peer.URL)
	proxy.Refuse(true)
	err = rabbit.Publish(t.Context(), config.AMQP{URL: config.Secret(proxyURL)}, rabbit.Message{})
	if err == nil || errors.Is(err, rabbit.ErrRefused) {
		t.Errorf("a broker that is down gave %v", err)
	}
}

func publishPerishable(t *testing.T, peer *testbed.Peer) {
	t.Helper()
	message := rabbit.Message{Route: rabbit.KeyRoute(peer.HealthKey), Perishable: true}
	check(t, rabbit.Publish(t.Context(), settingsOf(peer), message))
}

func TestAPerishableMessageExpiresOnlyWithoutDeadLetters(t *testing.T) {
	t.Parallel()
	for _, deadLetters := range []bool{false, true} {
		peer := testbed.NewPeer(t, testbed.AMQP(t), deadLetters)
		queue := peer.Declare(peer.HealthKey)
		publishPerishable(t, peer)
		expires := peer.Take(queue.Name).Expiration != ""
		if expires == deadLetters {
			t.Errorf("with dead letters %t, expiring is %t", deadLetters, expires)
		}
	}
}

func TestAQueueThatNobodyReadsStopsGrowing(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), true)
	queue := peer.Declare(peer.HealthKey)
	for i := range rabbit.MaxUnread - 1 {
		numbered := amqp.Publishing{Body: []byte(strconv.Itoa(i))}
		check(t, peer.Channel().Publish(peer.Exchange, peer.HealthKey, false, false, numbered))
	}
	peer.Send(peer.HealthKey, "last")

	for range 3 {
		publishPerishable(t, peer)
	}
	waiting := peer.Declare(peer.HealthKey).Messages
	oldest := peer.Take(queue.Name)
	if waiting != rabbit.MaxUnread || string(oldest.Body) != "3" {
		t.Errorf("%d messages wait, from %s on", waiting, oldest.Body)
	}
}
