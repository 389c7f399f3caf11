package e2e

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// runOnTerminal runs a command on a terminal, and types what reply returns once it asks. It returns the exit code and
// the screen.
func (s *site) runOnTerminal(reply func() string, args ...string) (int, string) {
	command := exec.CommandContext(s.t.Context(), testbed.Binary(s.t), args...)
	command.Dir = s.dir
	command.Env = s.env
	terminal, err := pty.Start(command)
	must(s.t, err)
	defer terminal.Close()
	var screen output
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_, _ = io.Copy(&screen, terminal)
	}()
	eventually(s.t, "it asks", func() bool { return strings.Contains(screen.String(), "[y/N]") })
	_, _ = terminal.WriteString(reply() + "\n")
	_ = command.Wait()
	<-closed
	return command.ProcessState.ExitCode(), screen.String()
}

func TestOnlyAYesToDeletingDeletes(t *testing.T) {
	s := newSite(t, eventSettings)
	source := s.useSource(testbed.Neo4j(t))
	fillEvents(source)
	try := func(wantCode int, wantLeft int64, reply func() string) {
		t.Helper()
		code, screen := s.runOnTerminal(reply, "archive", "--delete", "--max-delete-percent", "50")
		left := source.Int("MATCH (e:Event) WHERE e.uuid > 0 RETURN count(e)")
		if code != wantCode || left != wantLeft {
			t.Fatalf("exit %d with %d events left, want %d and %d:\n%s", code, left, wantCode, wantLeft, screen)
		}
	}
	// The guard refuses, so the question is whether to copy only. That yes must not delete, although the guard would
	// pass by the time that it is given.
	try(exitRefused, 30, func() string {
		source.Run("UNWIND range(1, 40) AS i CREATE (:Event {uuid: -i, at: date('2024-01-01')})")
		return "y"
	})
	try(exitFailed, 30, func() string { return "" })
	try(exitOK, 0, func() string { return "Yes" })
}
