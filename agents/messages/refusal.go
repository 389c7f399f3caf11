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

// AsRefusal rewords the refusal of a snapshot request for the sender of a message, by naming the member that is at
// fault. It returns nil for any other error.
func AsRefusal(err error) error {
	invalid, ok := snapshot.AsRefusal(err)
	if !ok {
		return nil
	}
	member := cmp.Or(memberNames[invalid.Setting], invalid.Setting)
	return fmt.Errorf("%s: %s", member, invalid.Message())
}

// SnapshotName finds the snapshot's name even in a message that is malformed or too long, so that its sender can tell
// which request was refused. The result is safe to log.
func SnapshotName(body []byte) string {
	readable := body[:min(len(body), maxSize)]
	name := gjson.GetBytes(readable, "archivalName").Str
	return usererror.Printable(fmt.Sprintf("%.255s", name))
}
