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
	exitUsage       = 2   // an argument, a flag or a setting is wrong
	exitIncomplete  = 3   // the work finished, but left something that the result names
	exitRefused     = 4   // a guard refused
	exitLeaseTaken  = 5   // another run owns the archive's lease
	exitOutOfTime   = 6   // the run stopped at its maximum duration
	exitInterrupted = 130 // as a shell reports SIGINT
)

// errInterrupted is the cause with which a signal ends a command's context.
var errInterrupted = errors.New("interrupted")

// An exitError is an error that chooses its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// usagef returns an error that ends the program with exitUsage.
func usagef(format string, args ...any) error {
	return exitError{error: fmt.Errorf(format, args...), code: exitUsage}
}

// incompletef returns an error that ends the program with exitIncomplete.
func incompletef(format string, args ...any) error {
	return exitError{error: fmt.Errorf(format, args...), code: exitIncomplete}
}

// exitCode returns the code for a command's error. Where several fit, the first case wins.
func exitCode(err error) int {
	chosen, hasChosen := errors.AsType[exitError](err)
	switch {
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case hasChosen:
		return chosen.code
	case usererror.IsInvalid(err):
		return exitUsage
	case archival.IsRefusal(err):
		return exitRefused
	case errors.Is(err, archival.ErrHeld):
		return exitLeaseTaken
	case errors.Is(err, archival.ErrOutOfTime):
		return exitOutOfTime
	default:
		return exitFailed
	}
}

// printError prints an error on one line. Under --json it also becomes the JSON value, unless a result was printed.
func (p *program) printError(err error) {
	words := strings.Fields(err.Error())
	line := render.Escape(strings.Join(words, " "))
	p.console.printf("coldgraph: %s\n", line)
	if p.json && !p.jsonPrinted {
		_ = p.printJSON(map[string]string{"error": line})
	}
}
