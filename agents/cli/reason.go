package cli

import (
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/subject"
)

// maxReasonBytes keeps a reason to what a table can show.
const maxReasonBytes = 500

// parseReason refuses a text that would put a subject's key into a record which outlives the subject.
func parseReason(text string, keys []subject.Key) (string, error) {
	reason := strings.TrimSpace(text)
	switch {
	case reason == "":
		return "", usagef("--reason is empty; give the number of the request or of the case")
	case len(reason) > maxReasonBytes:
		return "", usagef("--reason is over %d bytes; give the number of the request or of the case", maxReasonBytes)
	}
	return reason, refuseKeyIn("--reason", reason, keys)
}

func refuseKeyIn(what, text string, keys []subject.Key) error {
	if slices.ContainsFunc(keys, func(key subject.Key) bool { return key.IsQuotedBy(text) }) {
		return usagef("%s has the subject's key in it, and is kept for good; "+
			"name the request or the case instead", what)
	}
	return nil
}
