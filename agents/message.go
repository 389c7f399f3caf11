package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer"
)

// maxMessageSize is the length in bytes of the longest message that is read.
const maxMessageSize = 256 << 10

// The tasks that a message can name.
const (
	taskCreate = ""
	taskRemove = "remove_container"
	taskWake   = "wake"
)

// An order is a message from the request queue, understood.
type order struct {
	task      string
	container string           // to remove
	request   transfer.Request // to create; its values are not checked yet
}

// requestMessage tells a member that is left out, and so takes its default, from one that is false or empty.
type requestMessage struct {
	Task      string    `json:"task"`
	Container string    `json:"containerID"`
	Name      string    `json:"archivalName"`
	Start     string    `json:"startDate"`
	End       string    `json:"endDate"`
	Retain    any       `json:"daysToRetain"`
	All       *bool     `json:"all"`
	Labels    *[]string `json:"labels"`
	Types     *[]string `json:"types"`
	Neighbors bool      `json:"neighbors"`
}

// memberNames gives a message's names for the fields of a transfer.Request.
var memberNames = map[string]string{"name": "archivalName", "from": "startDate", "to": "endDate", "retain": "daysToRetain"}

// parseOrder ignores members that it does not know. Its error is one line for whoever sent the message.
func parseOrder(body []byte, defaults config.RequestDefaults) (order, error) {
	if len(body) > maxMessageSize {
		return order{}, fmt.Errorf("the message has %d bytes, and the limit is %d; send only the request", len(body), maxMessageSize)
	}
	var m requestMessage
	if err := json.Unmarshal(body, &m); err != nil {
		if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && fault.Field != "" {
			return order{}, fmt.Errorf("%s: a JSON %.20s does not fit; all and neighbors are true or false, labels and types are lists of text, and the rest is text", fault.Field, fault.Value)
		}
		return order{}, errors.New(`the message is not a JSON object; send one such as {"archivalName": "q1", "startDate": "2020-01-01", "endDate": "2020-03-31"}`)
	}
	switch m.Task {
	case taskCreate:
		request, err := m.request(defaults)
		return order{task: taskCreate, request: request}, err
	case taskRemove:
		if m.Container == "" {
			return order{}, errors.New("containerID: it is missing; give the one that was reported for the snapshot")
		}
		return order{task: taskRemove, container: m.Container}, nil
	case taskWake:
		return order{task: taskWake}, nil
	}
	return order{}, fmt.Errorf("task: %.40q is unknown; write %s, or leave it out to ask for a snapshot", m.Task, taskRemove)
}

func (m requestMessage) request(defaults config.RequestDefaults) (transfer.Request, error) {
	request := transfer.Request{
		Name: m.Name, Neighbors: m.Neighbors, Reply: true,
		All: orDefault(m.All, defaults.All), Labels: orDefault(m.Labels, defaults.Labels), Types: orDefault(m.Types, defaults.Types),
	}
	if !request.All {
		request.From, request.To = readMidnight(m.Start, 0), readMidnight(m.End, 1)
	}
	switch retain := m.Retain.(type) {
	case nil:
	case string:
		request.Retain = retain
	case float64:
		request.Retain = strconv.FormatFloat(retain, 'f', -1, 64)
	default:
		return request, errors.New(`daysToRetain: this is no age; write a number of days, or text such as "36h"`)
	}
	return request, nil
}

func orDefault[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

var midnightPattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ]00:00(?::00(?:\.0+)?)?(?:Z|[+-]00:?00|([+-]\d\d):?(\d\d))?$`)

// readMidnight turns a midnight into its day, because Insights marks the day that was picked with a Z in every zone.
// Any other offset is meant, so that midnight stays an instant, which an end must move one day on.
func readMidnight(date string, days int) string {
	match := midnightPattern.FindStringSubmatch(strings.TrimSpace(date))
	switch {
	case match == nil:
		return date
	case match[2] == "":
		return match[1]
	}
	instant, err := time.Parse(time.RFC3339, match[1]+"T00:00:00"+match[2]+":"+match[3])
	if err != nil {
		return date
	}
	return instant.UTC().AddDate(0, 0, days).Format(time.RFC3339)
}

// nameIn finds what it can of a snapshot's name in a message that is refused, so that its sender can tell which one was.
func nameIn(body []byte) string {
	name := gjson.GetBytes(body[:min(len(body), maxMessageSize)], "archivalName").Str
	return config.Printable(fmt.Sprintf("%.255s", name))
}

func publish(ctx context.Context, broker config.AMQP, message rabbit.Message, body any) (err error) {
	if message.Body, err = json.Marshal(body); err != nil {
		return err
	}
	return rabbit.Publish(ctx, broker, message)
}
