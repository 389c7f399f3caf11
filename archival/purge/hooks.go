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
	BeforeScan   Moment = "before the purge"
	BeforeLock   Moment = "after the read-back"
	BeforeDelete Moment = "after the comparison"
	BeforeCommit Moment = "after giving way"
	AfterHiding  Moment = "between the two steps"
)

func (h Hooks) reach(moment Moment) {
	if h.At != nil {
		h.At(moment)
	}
}
