package agents

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
)

// An execution is the piece of work that health messages are about: a run, or the handling of a request.
type execution struct {
	Identity
	execID string
	began  time.Time
}

func (i Identity) begin() execution { return execution{i, rand.Text(), time.Now()} }

type healthMessage struct {
	Status        string  `json:"status"`
	AgentID       string  `json:"agentId"`
	ToolName      string  `json:"toolName"`
	CategoryName  string  `json:"categoryName"`
	Time          int64   `json:"inSightsTime"`
	TimeText      string  `json:"inSightsTimeX"`
	ExecutionTime int64   `json:"executionTime"`
	ExecID        string  `json:"execId"`
	Message       string  `json:"message"`
	ArchivalName  *string `json:"archivalName,omitempty"`
}

// note says that all is well. Nobody waits for that, so a broker that is down only gets a warning.
func (e execution) note(ctx context.Context, message string) {
	if err := e.send(ctx, healthMessage{Status: "success", Message: message}); ctx.Err() == nil {
		warnIfUnsent(err)
	}
}

// fail returns nil once the broker has the message.
func (e execution) fail(ctx context.Context, snapshot, message string) error {
	return e.send(ctx, healthMessage{Status: "failure", Message: message, ArchivalName: &snapshot})
}

func warnIfUnsent(err error) {
	if err != nil {
		slog.Warn("a health message was not sent", "error", err)
	}
}

func (e execution) send(ctx context.Context, m healthMessage) error {
	if e.broker.URL == "" {
		return nil
	}
	now := time.Now().UTC()
	m.AgentID, m.ToolName, m.CategoryName = cmp.Or(e.id, "coldgraph-"+strings.ToLower(e.tool)), e.tool, "SYSTEM"
	m.Time, m.TimeText, m.ExecutionTime, m.ExecID = now.Unix(), now.Format(time.RFC3339), time.Since(e.began).Milliseconds(), e.execID
	return publish(ctx, e.broker, rabbit.Message{Route: rabbit.KeyRoute(e.healthKey), Perishable: true}, []healthMessage{m})
}
