package supervision

import (
	"context"
	"log/slog"

	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
)

// legacyStopExchange is where Insights before 10.1 sends the stop message.
const legacyStopExchange = "iAgent"

// AwaitStop returns when a message tells the agent to stop, or ctx ends.
func (i Identity) AwaitStop(ctx context.Context) {
	if i.broker.URL == "" || i.agentID == "" {
		<-ctx.Done()
		return
	}
	route := rabbit.KeyRoute(i.agentID)
	route.SecondExchange = legacyStopExchange
	consumer := &rabbit.Consumer{Settings: i.broker, Route: route, Handle: i.handleStop}
	_ = consumer.Run(ctx) // It fails only when ctx ends.
}

// handleStop ends the consumer at a stop message, and discards any other.
func (i Identity) handleStop(_ context.Context, body []byte) (rabbit.Disposition, error) {
	if !messages.IsStop(body) {
		return rabbit.Accept, nil
	}
	slog.Info("stopping, as a message asks", "agent", i.agentID)
	return rabbit.AcceptAndStop, nil
}
