package messages

import (
	"encoding/json"

	"github.com/coldgraph/coldgraph/transfer"
)

// EncodeReply returns the body of the message which says that a snapshot was created or removed. A failure is
// reported by a Health message instead.
func EncodeReply(reply transfer.Reply) ([]byte, error) {
	data := map[string]any{"status": "Success", "containerID": reply.ContainerID}
	switch reply.Kind {
	case transfer.ReplyRemoved:
		data["task"] = TaskRemove
	case transfer.ReplyCreated:
		data["archivalName"] = reply.Name
		data["sourceUrl"] = reply.BaseURL
		data["boltPort"] = reply.BoltPort
		data["message"] = reply.Message
	}
	return json.Marshal(map[string]any{"data": []any{data}})
}
