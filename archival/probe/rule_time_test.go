package probe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

func TestWhichTimeARuleGoesBy(t *testing.T) {
	type columns = map[string][]any
	began := []any{"2020-01-01", "2020-02-01", "2020-03-01"}
	later := []any{"2020-01-01", "2021-02-01", "2020-03-01"}
	sparse := []any{"2020-04-01", nil, "2020-05-01"}
	var native []any
	for month := range 3 {
		at := time.Date(2020, time.Month(1+month), 1, 9, 0, 0, 0, time.UTC)
		native = append(native, format.Temporal{Kind: format.DateTime, At: at})
	}
	lastNight := time.Now().Add(-20 * time.Hour).Unix()

	for _, c := range []struct {
		values columns
		want   string // the time, last_used, unless, and the beginning of the doubt
	}{
		{columns{"createdAt": began, "updatedAt": later}, "createdAt [updatedAt] map[]"},
		{columns{"createdAt": began, "updatedAt": began}, "createdAt [updatedAt] map[]"},
		{columns{"z": began, "a": later}, "z [a] map[]"},
		{columns{"createdAt": later, "draftedAt": began}, "createdAt [] map[]"},
		{columns{"createdAt": began, "editedAt": sparse}, "createdAt [editedAt] map[]"},
		{columns{"createdAt": began, "expired_at": sparse}, "expired_at [] map[]"},
		{columns{"von": began, "bis": sparse}, "bis [] map[]"},
		{columns{"a": began, "b": sparse, "c": {"2020-06-01"}}, "c [] map[]"},
		{columns{"createdAt": began, "closedAt": {"", "2020-04-01", ""}}, "closedAt [] map[closedAt:[]]"},
		{columns{"createdAt": began, "when": native}, "when [] map[]"},
		{columns{"createdAt": began, "updatedAt": {"13.01.2021", "13.02.2021"}}, "createdAt [updatedAt] map[]"},
		{columns{"createdAt": began, "a": {int64(1600000000), lastNight, lastNight}}, "a [] map[]"},
		{
			columns{"createdAt": began, "status": {"OPEN", "DONE", "In progress"}, "type": {"open", "click"}},
			"createdAt [] map[status:[In progress OPEN]]",
		},
		{columns{"at": began, "isResolved": {true, false}}, "at [] map[isResolved:[false]]"},
		{columns{"at": began, "paid": {"Y", "N"}, "ack": {int64(0)}}, "at [] map[ack:[0] paid:[N]]"},
		{columns{"at": began, "zustand": {"offen", "x", "x", "x", "x", "x"}}, "at [] map[zustand:[offen]]"},
		{columns{"at": began, "status": {"paid", "NOT_PAID"}}, "at [] map[status:[NOT_PAID]]"},
		{columns{"at": began, "state": {"CA", "NY", "TX", "WA", "OR", "NV"}}, "at [] map[]"},
		{columns{"at": began, "x": {"open", "closed"}}, "at [] map[x:[open]]"},
		{columns{"createdAt": began, "updatedAt": {"week 7 of 2020, day 3"}}, "createdAt [] map[] updatedAt seems to"},
		{
			columns{"createdAt": {"13.01.2020"}, "updatedAt": {"01/14/2020"}},
			"createdAt [updatedAt] map[] createdAt and updatedAt are stored in forms",
		},
	} {
		group := groupOf(c.values)
		got := fmt.Sprintln(group.ruleTime().Property, group.LastUsed, group.Unless, group.weakness())
		got = strings.TrimSpace(got)
		hasDoubt := !strings.HasSuffix(c.want, "]")
		if got != c.want && (!hasDoubt || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%v: got %q, want %q", c.values, got, c.want)
		}
	}
}
