package messages

import (
	"encoding/json"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// EncodeReply returns the body of the message which says that a snapshot was created or removed. A failure is
// reported by a Health message instead.
func EncodeReply(reply snapshot.Reply) ([]byte, error) {
	data := map[string]any{"status": "Success", "containerID": reply.ContainerID}
	switch reply.Kind {
	case snapshot.ReplyRemoved:
		data["task"] = TaskRemove
	case snapshot.ReplyCreated:
		data["archivalName"] = reply.Name
		data["sourceUrl"] = reply.BaseURL
		data["boltPort"] = reply.BoltPort
		data["message"] = reply.Message
	}
	return json.Marshal(map[string]any{"data": []any{data}})
}
