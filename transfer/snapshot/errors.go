package snapshot

import (
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The reasons for which a request is refused, for errors.Is. Any other error is a failure of a server or of the
// archive, and the same request may pass once that is mended.
var (
	ErrInvalid   = errors.New("the request is wrong in itself")
	ErrConflict  = errors.New("the request does not fit the snapshot of that name")
	ErrNotFound  = errors.New("there is no such snapshot")
	ErrForbidden = errors.New("the snapshot belongs to someone else")
)

// ErrDamaged matches, by errors.Is, the error about a snapshot's record that cannot be decoded.
var ErrDamaged = errors.New("a snapshot's record is damaged")

func damaged(record archival.StoredRecord, cause error) error {
	return &usererror.Error{
		Operation: fmt.Sprintf("read the record %s in %s", record.ID, record.Index),
		Cause:     cause.Error(),
		Hint:      "restore that index from a backup, or delete the record",
		Err:       ErrDamaged,
	}
}

// AsRefusal returns the parts of an error that refuses a request. Its Setting is the JSON name of the field at fault.
func AsRefusal(err error) (*usererror.Error, bool) {
	for _, reason := range []error{ErrInvalid, ErrConflict, ErrNotFound, ErrForbidden} {
		if errors.Is(err, reason) {
			return errors.AsType[*usererror.Error](err)
		}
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

// refuseSubject refuses a request for an error about its subjects or paths, and returns any other as it is.
func refuseSubject(err error) error {
	if subject.IsRefusal(err) {
		return asInvalid(err)
	}
	return err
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
