package messages

import "encoding/json"

// The values of Health.Status.
const (
	HealthSuccess = "success"
	HealthFailure = "failure"
)

// HealthCategory is the category under which Insights files coldgraph's agents.
const HealthCategory = "SYSTEM"

// A Health message says how an agent's work is going. It is also the answer to a request that has failed.
type Health struct {
	Status          string  `json:"status"`
	AgentID         string  `json:"agentId"`
	ToolName        string  `json:"toolName"`
	CategoryName    string  `json:"categoryName"`
	UnixTime        int64   `json:"inSightsTime"`
	TimeText        string  `json:"inSightsTimeX"` // the same time, in RFC 3339
	ExecutionMillis int64   `json:"executionTime"`
	ExecutionID     string  `json:"execId"`
	Message         string  `json:"message"`
	Snapshot        *string `json:"archivalName,omitempty"` // set in every failure, even if empty
}

// Encode returns the body of the message, which Insights expects to be a list.
func (h Health) Encode() ([]byte, error) {
	return json.Marshal([]Health{h})
}
