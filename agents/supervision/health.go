package supervision

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/agents/messages"
	"github.com/coldgraph/coldgraph/agents/rabbit"
)

// An Execution is the work that health messages are about: a run, or the handling of a request.
type Execution struct {
	identity Identity
	id       string
	began    time.Time
}

// BeginExecution gives some work a new id and starts timing it. It sends nothing.
func (i Identity) BeginExecution() Execution {
	return Execution{identity: i, id: rand.Text(), began: time.Now()}
}

// ReportSuccess says that all is well. Nobody waits for such a message, so a failure to send it is only logged.
func (e Execution) ReportSuccess(ctx context.Context, text string) {
	err := e.send(ctx, messages.Health{Status: messages.HealthSuccess, Message: text})
	if ctx.Err() == nil {
		WarnIfUnsent(err)
	}
}

// ReportFailure says that the work failed, and returns nil once the broker has stored the message. The snapshot's name
// is empty if the work was not about a snapshot.
func (e Execution) ReportFailure(ctx context.Context, snapshot, text string) error {
	return e.send(ctx, messages.Health{Status: messages.HealthFailure, Message: text, Snapshot: &snapshot})
}

// WarnIfUnsent logs the error, if any, of a health message that will not be sent again.
func WarnIfUnsent(err error) {
	if err != nil {
		slog.Warn("a health message was not sent", "error", err)
	}
}

// send adds the sender and the times to a message, and publishes it.
func (e Execution) send(ctx context.Context, health messages.Health) error {
	broker := e.identity.broker
	if broker.URL == "" {
		return nil
	}
	now := time.Now().UTC()
	health.AgentID = e.identity.reportedID()
	health.ToolName = e.identity.toolName
	health.CategoryName = messages.HealthCategory
	health.UnixTime = now.Unix()
	health.TimeText = now.Format(time.RFC3339)
	health.ExecutionMillis = time.Since(e.began).Milliseconds()
	health.ExecutionID = e.id

	body, err := health.Encode()
	if err != nil {
		return err
	}
	route := rabbit.KeyRoute(e.identity.healthKey)
	return rabbit.Publish(ctx, broker, rabbit.Message{Route: route, Body: body, Perishable: true})
}
