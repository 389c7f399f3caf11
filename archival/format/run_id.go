package format

import (
	"fmt"
	"strings"
	"time"
)

// A RunID names a run by the second in which it began. Later runs have greater ids, even if the system's time was set
// back. Zero means no run.
type RunID int64

const runLayout = "20060102T150405Z"

// NextRun returns the id of a run that begins now. It is greater than last, the id of the previous run.
func NextRun(last RunID, now time.Time) RunID { return max(last+1, RunID(now.Unix())) }

// ParseRunID reads what String wrote.
func ParseRunID(text string) (RunID, error) {
	at, err := time.Parse(runLayout, strings.ToUpper(text))
	if err != nil {
		return 0, fmt.Errorf("%q is not a run; runs look like 20240331T020000Z, and `coldgraph status` lists them",
			text)
	}
	return RunID(at.Unix()), nil
}

func (r RunID) String() string { return time.Unix(int64(r), 0).UTC().Format(runLayout) }

// MarshalText gives the form that people see, and nothing for no run.
func (r RunID) MarshalText() ([]byte, error) {
	if r == 0 {
		return nil, nil
	}
	return []byte(r.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (r *RunID) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*r = 0
		return nil
	}
	run, err := ParseRunID(string(text))
	*r = run
	return err
}
