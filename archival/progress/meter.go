// Package progress holds the one value that bars, logs, metrics and the page read while work goes on.
package progress

import (
	"sync"
	"time"
)

// A Meter follows work through its phases. Workers advance it and watchers read it, all at once. A nil Meter ignores both.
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
	// Waiting says what holds the work up, if anything does.
	Waiting string `json:"waiting,omitempty"`
	resumed int64
}

// Begin starts a phase of which done is done already.
func (m *Meter) Begin(phase string, done, total int64) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading = Reading{Phase: phase, Done: done, Total: total, Began: time.Now(), resumed: done}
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

// Wait says what holds the work up. An empty reason says that it goes on.
func (m *Meter) Wait(reason string) {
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

// Rate is the entities handled in a second.
func (r Reading) Rate(now time.Time) float64 {
	return float64(r.Entities) / max(now.Sub(r.Began).Seconds(), 0.001)
}

// Left estimates the rest of the phase from its pace so far, if it has one.
func (r Reading) Left(now time.Time) (time.Duration, bool) {
	if r.Total <= 0 || r.Done <= r.resumed {
		return 0, false
	}
	return time.Duration(float64(now.Sub(r.Began)) * float64(max(0, r.Total-r.Done)) / float64(r.Done-r.resumed)), true
}
