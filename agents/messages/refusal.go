package messages

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// memberNames maps the fields that a refused request can name to the members of a message.
var memberNames = map[string]string{
	"name":   "archivalName",
	"from":   "startDate",
	"to":     "endDate",
	"retain": "daysToRetain",
}

// ExplainFailure words the failure of a command for its sender. If the request is at fault, it names the member of the
// message. For a removal it names the container, since the answer has no snapshot's name to go by.
func ExplainFailure(command Command, failure error) error {
	if invalid, ok := snapshot.AsRefusal(failure); ok {
		member := cmp.Or(memberNames[invalid.Setting], invalid.Setting)
		return fmt.Errorf("%s: %s", member, invalid.Message())
	}
	if command.Task == TaskRemove {
		return usererror.Wrap(fmt.Sprintf("remove the container %.70q", command.ContainerID), failure)
	}
	return failure
}

// SnapshotName finds the snapshot's name even in a message that is malformed or too long, so that its sender can tell
// which request was refused. The result is safe to log.
func SnapshotName(body []byte) string {
	readable := body[:min(len(body), maxSize)]
	name := gjson.GetBytes(readable, "archivalName").Str
	return usererror.Printable(fmt.Sprintf("%.255s", name))
}
