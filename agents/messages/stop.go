package messages

import (
	"bytes"
	"encoding/json"
)

const stopAction = "STOP"

// IsStop reports whether a message tells an agent to stop, as the bare word STOP or as {"action": "STOP"}.
func IsStop(body []byte) bool {
	if string(bytes.TrimSpace(body)) == stopAction {
		return true
	}
	if len(body) > maxSize {
		return false
	}
	var message struct{ Action string }
	err := json.Unmarshal(body, &message)
	return err == nil && message.Action == stopAction
}
