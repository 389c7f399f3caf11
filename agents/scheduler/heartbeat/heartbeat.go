// Package heartbeat stores the record by which the archival agent shows that it is alive. It is apart from the
// scheduler so that those who only read the record need not import the agent.
package heartbeat

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

const recordID = "archival-agent"

// A Record is what the archival agent last said of itself. An archive has one, which several agents would share.
type Record struct {
	Host     string    `json:"host"`
	Schedule string    `json:"schedule"`
	Timezone string    `json:"timezone"`
	Delete   bool      `json:"delete"`   // whether its runs delete from Neo4j
	Next     time.Time `json:"next"`     // when the next run begins
	Running  bool      `json:"running"`  // whether a run is under way
	Problem  string    `json:"problem"`  // why the last run failed, if it did
	Failures int64     `json:"failures"` // how many scheduled runs have ever failed
	Seen     time.Time `json:"seen"`     // when the record was written
	Until    time.Time `json:"until"`    // when the agent counts as gone
}

// Alive reports whether the agent is running.
func (r Record) Alive() bool { return time.Now().Before(r.Until) }

// Read returns the record, which is zero if no archival agent ever ran.
func Read(ctx context.Context, state archival.State) (Record, error) {
	var record Record
	_, err := state.Load(ctx, recordID, &record)
	return record, err
}

// Update edits the stored record. It calls edit again if another process has written the record in between.
func Update(ctx context.Context, state archival.State, edit func(*Record)) error {
	const unlisted = "" // The record is only ever read by its id, so it needs no kind.
	return archival.Update(ctx, state, recordID, unlisted, func(record *Record) bool {
		edit(record)
		return true
	})
}
