// Package progress measures how far work has come, for progress bars, logs, metrics and the web page.
package progress

import (
	"sync"
	"time"
)

// A Meter follows work through its phases. It is safe for concurrent use. A nil Meter is valid, and records nothing.
type Meter struct {
	mutex   sync.Mutex
	reading Reading
}

// A Reading is the state of the current phase.
type Reading struct {
	Phase string `json:"phase"`
	// Done and Total are in whatever unit the phase can foresee, such as ids. Total is zero when it is unknown.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Entities counts the nodes and relationships handled since the phase began in this process.
	Entities int64     `json:"entities"`
	Began    time.Time `json:"began"`
	// Waiting says what the work is waiting for, if anything.
	Waiting string `json:"waiting,omitempty"`

	doneAtStart int64 // what a resumed phase had done before Began
}

// Begin starts a phase of total units. done is above zero if the phase resumes earlier work.
func (m *Meter) Begin(phase string, done, total int64) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading = Reading{Phase: phase, Done: done, Total: total, Began: time.Now(), doneAtStart: done}
}

// Advance adds to the units done and the entities handled.
func (m *Meter) Advance(done, entities int64) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading.Done += done
	m.reading.Entities += entities
}

// SetWaiting records what the work is waiting for, and does not block. An empty reason says that the work goes on.
func (m *Meter) SetWaiting(reason string) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading.Waiting = reason
}

// Read returns the current state. Its Phase is empty before the first Begin.
func (m *Meter) Read() Reading {
	if m == nil {
		return Reading{}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.reading
}

// Fraction is the share of the phase that is done, from 0 to 1.
func (r Reading) Fraction() float64 {
	if r.Total <= 0 {
		return 0
	}
	return min(1, float64(r.Done)/float64(r.Total))
}

// Rate is the number of entities handled per second.
func (r Reading) Rate(now time.Time) float64 {
	elapsed := max(now.Sub(r.Began), time.Millisecond)
	return float64(r.Entities) / elapsed.Seconds()
}

// Left estimates the time that the phase still needs, from its pace so far. It returns false if the total is unknown
// or nothing has been done yet.
func (r Reading) Left(now time.Time) (time.Duration, bool) {
	if r.Total <= 0 || r.Done <= r.doneAtStart {
		return 0, false
	}
	elapsed := float64(now.Sub(r.Began))
	unitsDone := float64(r.Done - r.doneAtStart)
	unitsLeft := float64(max(0, r.Total-r.Done))
	return time.Duration(elapsed * unitsLeft / unitsDone), true
}
