package retry

import (
	"errors"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// maxSetbacks is how many attempts in a row renew the timeout without getting further than an earlier one. A read that
// starts over may meet a second outage sooner than the first, but one that always fails at the same place must end.
const maxSetbacks = 10

// AfterProgress marks the failure of an attempt that had done this many steps, such as rows or pages. That shows that
// any earlier outage was over. The error reads as before. Without a step, or without an error, it returns err.
func AfterProgress(steps int64, err error) error {
	if err == nil || steps <= 0 {
		return err
	}
	return &progressError{steps: steps, err: err}
}

type progressError struct {
	steps int64
	err   error
}

func (e *progressError) Error() string             { return e.err.Error() }
func (e *progressError) Unwrap() error             { return e.err }
func (e *progressError) Explain() *usererror.Error { return usererror.From(e.err) }

// A progressRecord follows how far the attempts at one piece of work have got.
type progressRecord struct {
	furthest int64
	setbacks int
}

// renewsTimeout takes in the failure of an attempt, and reports whether it counts as the beginning of a new outage.
func (r *progressRecord) renewsTimeout(failure error) bool {
	progress, found := errors.AsType[*progressError](failure)
	if !found {
		return false
	}
	if progress.steps > r.furthest {
		r.furthest = progress.steps
		r.setbacks = 0
		return true
	}
	r.setbacks++
	return r.setbacks <= maxSetbacks
}
