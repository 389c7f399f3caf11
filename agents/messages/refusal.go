package messages

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// memberNames maps the fields that a snapshot.RequestError can name to the members of a message.
var memberNames = map[string]string{
	"name":   "archivalName",
	"from":   "startDate",
	"to":     "endDate",
	"retain": "daysToRetain",
}

// AsRefusal words a snapshot.RequestError for the sender of a message, by naming the member that is at fault. It
// returns nil for any other error.
func AsRefusal(err error) error {
	invalid, ok := errors.AsType[*snapshot.RequestError](err)
	if !ok {
		return nil
	}
	member := cmp.Or(memberNames[invalid.Field], invalid.Field)
	return fmt.Errorf("%s: %s", member, invalid.Message)
}

// SnapshotName finds the snapshot's name even in a message that is malformed or too long, so that its sender can tell
// which request was refused. The result is safe to log.
func SnapshotName(body []byte) string {
	readable := body[:min(len(body), maxSize)]
	name := gjson.GetBytes(readable, "archivalName").Str
	return config.Printable(fmt.Sprintf("%.255s", name))
}
