package snapshotqueue

import (
	"context"

	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// Wake tells one of the agents on the broker that a snapshot's record has changed.
func Wake(ctx context.Context, broker config.AMQP, name string) error {
	body, err := messages.EncodeWake(name)
	if err != nil {
		return err
	}
	return rabbit.Publish(ctx, broker, rabbit.Message{Route: rabbit.RequestRoute(broker), Body: body})
}

func (a *Agent) reportListening(ctx context.Context) {
	a.identity.BeginExecution().ReportSuccess(ctx, "waiting for requests")
}

// reply publishes the answer to a request, and returns nil once the broker has stored it.
func (a *Agent) reply(ctx context.Context, reply snapshot.Reply) error {
	return a.send(ctx, a.identity.BeginExecution(), reply)
}

// send is reply for an execution that has begun already.
func (a *Agent) send(ctx context.Context, execution supervision.Execution, reply snapshot.Reply) error {
	if reply.Kind == snapshot.ReplyFailed {
		return execution.ReportFailure(ctx, reply.Name, reply.Message)
	}
	body, err := messages.EncodeReply(reply)
	if err != nil {
		return err
	}
	message := rabbit.Message{Route: rabbit.KeyRoute(a.broker.DataKey), Body: body}
	if err := rabbit.Publish(ctx, a.broker, message); err != nil {
		return err
	}
	if reply.Kind == snapshot.ReplyCreated {
		execution.ReportSuccess(ctx, reply.Name+" is active, with "+reply.Message)
	}
	return nil
}
