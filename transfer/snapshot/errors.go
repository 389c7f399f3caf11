package snapshot

import (
	"errors"
	"fmt"
)

// The reasons for a RequestError, for errors.Is.
var (
	ErrInvalid  = errors.New("the request is wrong in itself")
	ErrConflict = errors.New("the request does not fit the snapshot of that name")
	ErrNotFound = errors.New("there is no such snapshot")
)

// A RequestError refuses a request. Any other error is a server's failure, and the same request may pass later.
type RequestError struct {
	Reason  error  // ErrInvalid, ErrConflict or ErrNotFound
	Field   string // the JSON name of the field at fault
	Message string // the cause and the mend, in one line that stands without the field
}

func (e *RequestError) Error() string {
	if !errors.Is(e.Reason, ErrInvalid) {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

func (e *RequestError) Unwrap() error { return e.Reason }

func invalid(field, format string, values ...any) error {
	return &RequestError{ErrInvalid, field, fmt.Sprintf(format, values...)}
}

func conflict(format string, values ...any) error {
	return &RequestError{ErrConflict, "name", fmt.Sprintf(format, values...)}
}

func notFound(name string) error {
	return &RequestError{ErrNotFound, "name", fmt.Sprintf("there is no snapshot named %.70q; `coldgraph snapshot list` shows those that exist", name)}
}
