package archival

import "errors"

// ErrHeld says that another process has the archive's lease.
var ErrHeld = errors.New("another run holds this archive")

// ErrOutOfTime says that a run stopped at its maximum duration.
var ErrOutOfTime = errors.New("stopped at the maximum duration; the same command resumes")

// The guards.
const (
	GuardStore      = "store"
	GuardMarker     = "marker"
	GuardPrivileges = "privileges"
	GuardMinAge     = "min_age"
	GuardPercent    = "max_delete_percent"
)

// A Refusal is a guard's no. Its reason says what would pass.
type Refusal struct {
	Guard  string `json:"guard"`
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string { return r.Reason }

func isRefusal(err error) bool { return errors.As(err, new(*Refusal)) }
