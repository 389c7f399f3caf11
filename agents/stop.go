package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"

	"github.com/coldgraph/coldgraph/agents/rabbit"
)

// AwaitStop returns when a message tells the agent to stop, or ctx ends.
func (i Identity) AwaitStop(ctx context.Context) {
	if i.broker.URL == "" || i.id == "" {
		<-ctx.Done()
		return
	}
	route := rabbit.KeyRoute(i.id)
	route.AlsoOn = "iAgent" // where Insights sent it before 10.1
	consumer := &rabbit.Consumer{Settings: i.broker, Route: route, Handle: func(_ context.Context, body []byte) (rabbit.Verdict, error) {
		if !isStop(body) {
			return rabbit.Accept, nil
		}
		slog.Info("stopping, as a message asks", "agent", i.id)
		return rabbit.Last, nil
	}}
	_ = consumer.Run(ctx)
}

func isStop(body []byte) bool {
	var order struct{ Action string }
	return string(bytes.TrimSpace(body)) == "STOP" || (len(body) <= maxMessageSize && json.Unmarshal(body, &order) == nil && order.Action == "STOP")
}
