package archival

import (
	"errors"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ErrHeld says that another process has the archive's lease.
var ErrHeld = errors.New("another run holds this archive")

// ErrOutOfTime says that a run stopped at its maximum duration.
var ErrOutOfTime = errors.New("stopped at the maximum duration; the same command resumes")

// ErrUnavailable matches, by errors.Is, an error which says that the archive's server is down, overloaded or does not
// let coldgraph in. It says nothing about the request, or about what the archive holds.
var ErrUnavailable = errors.New("the archive is unavailable")

// A Refusal says that a guard has kept a run from writing or from deleting.
type Refusal struct {
	Guard string
	Cause string
	Hint  string // what would pass
}

func (r *Refusal) Error() string { return r.Explain().Error() }

// Explain gives the cause and the hint apart.
func (r *Refusal) Explain() *usererror.Error { return usererror.New(r.Cause, r.Hint) }

// IsRefusal reports whether err is or wraps a *Refusal.
func IsRefusal(err error) bool { return errors.As(err, new(*Refusal)) }
