package purge

import "time"

// Hooks let a test act at the moments when a writer could do harm. The zero value changes nothing.
type Hooks struct {
	// At is called at each Moment.
	At func(Moment)
	// FinalWait, if set, replaces the minute for which a purge waits for other transactions at its end.
	FinalWait time.Duration
}

// A Moment is a point in the pipeline.
type Moment string

// The moments, in their order.
const (
	BeforeScan   Moment = "before the scan"
	BeforeLock   Moment = "before the lock"
	BeforeDelete Moment = "before the delete"
	BeforeCommit Moment = "before the commit"
	AfterHiding  Moment = "after hiding"
)

func (h Hooks) reach(moment Moment) {
	if h.At != nil {
		h.At(moment)
	}
}
