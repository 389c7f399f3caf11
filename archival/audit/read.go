package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// DefaultLimit is how many entries are read unless a filter says otherwise.
const DefaultLimit = 100

// A Filter selects entries, with its values as they were typed. An empty one selects all but the polls, which would
// bury the rest.
type Filter struct {
	Since    string // an age
	Before   string // a date, or the time of an entry
	User     string
	Action   string
	Snapshot string
	Limit    string
}

// Parse returns a *usererror.Error whose Setting is the field at fault, in lower case.
func (f Filter) Parse(zone *time.Location) (archival.LogQuery, error) {
	query := archival.LogQuery{User: f.User, Action: f.Action, Snapshot: f.Snapshot, Limit: DefaultLimit}
	if f.Action == "" {
		query.ExceptAction = string(Poll)
	}
	if f.Since != "" {
		age, err := when.ParseAge(f.Since)
		if err != nil {
			return query, usererror.InSetting("since", err)
		}
		query.Since = age.Before(time.Now().In(zone))
	}
	if f.Before != "" {
		date, err := when.ParseDate(f.Before, zone)
		if err != nil {
			return query, usererror.InSetting("before", err)
		}
		query.Before = date.Start
	}
	if f.Action != "" && !slices.Contains(Actions, Action(f.Action)) {
		known := strings.Trim(fmt.Sprint(Actions), "[]")
		return query, usererror.Invalid("action", fmt.Sprintf("%.40q is not an action", f.Action), "use one of "+known)
	}
	if f.Limit != "" {
		query.Limit, _ = strconv.Atoi(f.Limit)
	}
	if query.Limit < 1 || query.Limit > archival.MaxListed {
		cause := fmt.Sprintf("%.40q is not a number from 1 to %d", f.Limit, archival.MaxListed)
		return query, usererror.Invalid("limit", cause, "for more, ask again for those before the last entry")
	}
	return query, nil
}

// Read returns entries, newest first. The list is never nil.
func Read(ctx context.Context, log archival.AccessLog, query archival.LogQuery) ([]Entry, error) {
	bodies, err := log.ReadLog(ctx, query)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal(body, &entries[i]); err != nil {
			return nil, fmt.Errorf("read an entry of the access log: %w", err)
		}
	}
	return entries, nil
}
