package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The exit codes. Scripts depend on them.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitIncomplete  = 3
	exitRefused     = 4
	exitHeld        = 5
	exitOutOfTime   = 6
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

// A codedError ends the program with a code of its own.
type codedError struct {
	code int
	error
}

func (e codedError) Unwrap() error { return e.error }

// usagef reports a wrong call.
func usagef(format string, args ...any) error {
	return codedError{exitUsage, fmt.Errorf(format, args...)}
}

// incompletef reports work that finished, but left something that the result names.
func incompletef(format string, args ...any) error {
	return codedError{exitIncomplete, fmt.Errorf(format, args...)}
}

func exitCode(err error) int {
	var coded codedError
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case errors.As(err, &coded):
		return coded.code
	case usererror.IsInvalid(err):
		return exitUsage
	case errors.As(err, new(*archival.Refusal)):
		return exitRefused
	case errors.Is(err, archival.ErrHeld):
		return exitHeld
	case errors.Is(err, archival.ErrOutOfTime):
		return exitOutOfTime
	}
	return exitFailed
}

// exit reports an error in one line, and returns its code.
func (a *app) exit(err error) int {
	if err != nil {
		line := render.Escape(strings.Join(strings.Fields(err.Error()), " "))
		a.console.printf("coldgraph: %s\n", line)
		if a.json && !a.printed {
			_ = a.printJSON(map[string]string{"error": line})
		}
	}
	return exitCode(err)
}
