package messages

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// A Task is what a message on the request queue asks for.
type Task string

// The tasks that a message can name.
const (
	TaskCreate Task = ""                 // build a snapshot
	TaskRemove Task = "remove_container" // remove a snapshot
	TaskWake   Task = "wake"             // look at the snapshots' records, since one has changed
)

// A Command is a parsed message from the request queue.
type Command struct {
	Task        Task
	ContainerID string           // for TaskRemove
	Request     snapshot.Request // for TaskCreate; its values are not checked yet
}

// commandJSON is a Command as it is sent. Its pointers distinguish a member that is left out, and so takes its
// default, from one that is false or empty.
type commandJSON struct {
	Task        Task      `json:"task"`
	ContainerID string    `json:"containerID"`
	Name        string    `json:"archivalName"`
	Start       string    `json:"startDate"`
	End         string    `json:"endDate"`
	Retain      any       `json:"daysToRetain"` // a number of days, or text such as "36h"
	All         *bool     `json:"all"`
	Labels      *[]string `json:"labels"`
	Types       *[]string `json:"types"`
	Neighbors   bool      `json:"neighbors"`
	Context     string    `json:"context"`
	Subjects    []string  `json:"subject"`
	Along       []string  `json:"along"`
}

// EncodeWake returns the body of a message with TaskWake. The snapshot's name is only for people who watch the queue.
func EncodeWake(snapshot string) ([]byte, error) {
	return json.Marshal(map[string]any{"task": TaskWake, "archivalName": snapshot})
}

// ParseCommand reads a message from the request queue, and ignores members that it does not know. Its error is one
// line for whoever sent the message.
func ParseCommand(body []byte, defaults config.RequestDefaults) (Command, error) {
	message, err := decodeCommand(body)
	if err != nil {
		return Command{}, err
	}
	switch message.Task {
	case TaskCreate:
		request, err := message.request(defaults)
		return Command{Task: TaskCreate, Request: request}, err
	case TaskRemove:
		if message.ContainerID == "" {
			return Command{}, errors.New("containerID: it is missing; give the one that was reported for the snapshot")
		}
		return Command{Task: TaskRemove, ContainerID: message.ContainerID}, nil
	case TaskWake:
		return Command{Task: TaskWake}, nil
	default:
		return Command{}, fmt.Errorf("task: %.40q is unknown; write %s, or leave it out to ask for a snapshot",
			message.Task, TaskRemove)
	}
}

func decodeCommand(body []byte) (commandJSON, error) {
	var message commandJSON
	if len(body) > maxSize {
		return message, fmt.Errorf("the message has %d bytes, and the limit is %d; send only the request",
			len(body), maxSize)
	}
	err := json.Unmarshal(body, &message)
	if err == nil {
		return message, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		const types = "all and neighbors are true or false, " +
			"labels, types, subject and along are lists of text, and the rest is text"
		return message, fmt.Errorf("%s: a JSON %.20s does not fit; %s", mismatch.Field, mismatch.Value, types)
	}
	const example = `{"archivalName": "q1", "startDate": "2020-01-01", "endDate": "2020-03-31"}`
	return message, errors.New("the message is not a JSON object; send one such as " + example)
}

func (c commandJSON) request(defaults config.RequestDefaults) (snapshot.Request, error) {
	if len(c.Subjects) > 0 {
		// The defaults are for senders that know only dates. They must not drop a subject's dates, or some of its data.
		defaults = config.RequestDefaults{}
	}
	request := snapshot.Request{
		Name:      c.Name,
		All:       orDefault(c.All, defaults.All),
		Labels:    orDefault(c.Labels, defaults.Labels),
		Types:     orDefault(c.Types, defaults.Types),
		Neighbors: c.Neighbors,
		Context:   c.Context,
		Subjects:  c.Subjects,
		Along:     c.Along,
		Reply:     true,
	}
	if !request.All {
		request.From = readStartDate(c.Start)
		request.To = readEndDate(c.End)
	}
	switch retain := c.Retain.(type) {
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
