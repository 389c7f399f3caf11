package archival

import "errors"

// ErrHeld says that another process has the archive's lease.
var ErrHeld = errors.New("another run holds this archive")

// ErrOutOfTime says that a run stopped at its maximum duration.
var ErrOutOfTime = errors.New("stopped at the maximum duration; the same command resumes")

// ErrInvalidRequest matches, by errors.Is, an error with which the server has rejected a request as malformed.
// Sending the same request again cannot help.
var ErrInvalidRequest = errors.New("the archive's server rejected the request")

// A Refusal says that a guard has kept a run from writing or from deleting. Its reason says what would pass.
type Refusal struct {
	Guard  string `json:"guard"`
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string { return r.Reason }

// IsRefusal reports whether err is or wraps a *Refusal.
func IsRefusal(err error) bool { return errors.As(err, new(*Refusal)) }
