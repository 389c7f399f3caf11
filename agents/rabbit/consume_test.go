package rabbit_test

import (
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAMessageThatIsPutBackKeepsItsPlaceAndProperties(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	peer.LimitDeliveries(peer.RequestKey, 0)
	headers := amqp.Table{"trace": "7"}
	first := amqp.Publishing{Body: []byte("1"), MessageId: "first", Headers: headers}
	check(t, peer.Channel().Publish(peer.Exchange, peer.RequestKey, false, false, first))
	peer.Send(peer.RequestKey, "2")
	peer.Send(peer.RequestKey, "3")

	ctx, stop := context.WithCancel(t.Context())
	stopMidway := func(ctx context.Context, _ []byte) (rabbit.Disposition, error) {
		stop()
		return rabbit.Accept, ctx.Err()
	}
	route := rabbit.KeyRoute(peer.RequestKey)
	consumer := &rabbit.Consumer{Settings: settingsOf(peer), Route: route, Handle: stopMidway}
	_ = consumer.Run(ctx)

	queue := testbed.QueueOf(peer.RequestKey)
	got := peer.Take(queue)
	delete(got.Headers, "x-delivery-count")
	if string(got.Body) != "1" || got.MessageId != "first" || !maps.Equal(got.Headers, headers) {
		t.Fatalf("got %+v", got)
	}
	if rest := string(peer.Take(queue).Body) + string(peer.Take(queue).Body); rest != "23" {
		t.Errorf("it is followed by %s", rest)
	}
}

func TestAMessageThatAFullQueueDoesNotTakeBackIsKept(t *testing.T) {
	t.Parallel()
	peer := testbed.NewPeer(t, testbed.AMQP(t), false)
	peer.LimitLength(peer.RequestKey, 1)
	peer.Send(peer.RequestKey, "1")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var closeGate context.CancelFunc
	var handled string
	var waitingDuringPause int
	gate := func(ctx context.Context) (context.Context, context.CancelFunc) {
		if handled == "1" {
			waitingDuringPause = peer.Declare(peer.RequestKey).Messages
		}
		ctx, closeGate = context.WithCancel(ctx)
		return ctx, closeGate
	}
	fillAndPause := sync.OnceFunc(func() {
		peer.Send(peer.RequestKey, "2")
		closeGate()
	})
	handle := func(ctx context.Context, body []byte) (rabbit.Disposition, error) {
		handled += string(body)
		fillAndPause()
		if string(body) == "2" {
			return rabbit.AcceptAndStop, nil
		}
		return rabbit.Accept, ctx.Err()
	}
	route := rabbit.KeyRoute(peer.RequestKey)
	consumer := &rabbit.Consumer{Settings: settingsOf(peer), Route: route, Handle: handle, Gate: gate}
	check(t, consumer.Run(ctx))
	if handled != "112" || waitingDuringPause != 1 {
		t.Errorf("it handled %s, and %d waited during the pause", handled, waitingDuringPause)
	}
}
