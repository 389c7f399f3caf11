package agents

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/config"
)

// An Identity is how one agent appears on the broker. Without a broker it sends nothing.
type Identity struct {
	broker    config.AMQP
	id        string // empty for an agent that no message can stop
	tool      string
	healthKey string
}

// ArchivalIdentity is that of the archival agent.
func ArchivalIdentity(broker config.AMQP) Identity {
	return Identity{broker, cmp.Or(broker.ArchivalAgentID, broker.AgentID), "NEO4JARCHIVAL", cmp.Or(broker.ArchivalHealthKey, broker.HealthKey)}
}

// TransferIdentity is that of the transfer agent.
func TransferIdentity(broker config.AMQP) Identity {
	return Identity{broker, broker.AgentID, "ELASTICTRANSFER", broker.HealthKey}
}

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
	return string(bytes.TrimSpace(body)) == "STOP" || (len(body) <= MaxMessageSize && json.Unmarshal(body, &order) == nil && order.Action == "STOP")
}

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

func publish(ctx context.Context, broker config.AMQP, message rabbit.Message, body any) (err error) {
	if message.Body, err = json.Marshal(body); err != nil {
		return err
	}
	return rabbit.Publish(ctx, broker, message)
}
