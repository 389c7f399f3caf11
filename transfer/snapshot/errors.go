package snapshot

import (
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The reasons for which a request is refused, for errors.Is. Any other error is a server's failure, and the same
// request may pass later.
var (
	ErrInvalid  = errors.New("the request is wrong in itself")
	ErrConflict = errors.New("the request does not fit the snapshot of that name")
	ErrNotFound = errors.New("there is no such snapshot")
)

// AsRefusal returns the parts of an error that refuses a request. Its Setting is the JSON name of the field at fault.
func AsRefusal(err error) (*usererror.Error, bool) {
	if errors.Is(err, ErrInvalid) || errors.Is(err, ErrConflict) || errors.Is(err, ErrNotFound) {
		return errors.AsType[*usererror.Error](err)
	}
	return nil, false
}

// invalid refuses the value of a field.
func invalid(field, cause, hint string) error {
	refusal := usererror.Invalid(field, cause, hint)
	refusal.Err = ErrInvalid
	return refusal
}

// asInvalid refuses a request for an error that already names the field at fault.
func asInvalid(err error) error {
	fault := usererror.From(err)
	return invalid(fault.Setting, fault.Cause, fault.Hint)
}

// conflict refuses a request that does not fit the snapshot that it names.
func conflict(cause, hint string) error { return refuse(ErrConflict, "name", cause, hint) }

func notFound(name string) error {
	cause := fmt.Sprintf("there is no snapshot named %.70q", name)
	return refuse(ErrNotFound, "name", cause, "`coldgraph snapshot list` shows those that exist")
}

func containerNotFound(id string) error {
	return refuse(ErrNotFound, "containerID", fmt.Sprintf("no snapshot has the container %.70q", id), "")
}

// refuse returns a refusal whose cause is clear without the name of the field.
func refuse(reason error, field, cause, hint string) error {
	refusal := usererror.Invalid(field, cause, hint)
	refusal.SettingImplied = true
	refusal.Err = reason
	return refusal
}
