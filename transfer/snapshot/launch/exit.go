package launch

import (
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// terminatedCode is the exit code after SIGTERM. A server that shuts down cleanly may give 0 instead.
const terminatedCode = 143

// An Exit says how a container has stopped.
type Exit struct {
	Code        int
	OutOfMemory bool
	// Output is the end of what it printed, as far as the engine has kept that.
	Output string
}

// Explain returns the error for a container that stopped before anyone was attached to it.
func (e Exit) Explain(settings config.Snapshots) error {
	return e.explainWith(settings, newContainerOutput())
}

// explainWith also goes by the output that was followed.
func (e Exit) explainWith(settings config.Snapshots, output *containerOutput) error {
	if output.likelyError() == "" {
		output.follow(strings.NewReader(e.Output + "\n"))
	}
	logLine := output.likelyError()
	if e.OutOfMemory || strings.Contains(logLine, "OutOfMemoryError") {
		return fmt.Errorf("the container ran out of its %s of memory; raise snapshots.memory", settings.Memory)
	}
	if e.Code == 0 || e.Code == terminatedCode {
		return fmt.Errorf("%w: it was stopped, or cut off from coldgraph (its last words: %.400q)",
			snapshot.ErrContainerLost, logLine)
	}
	return fmt.Errorf("the container stopped with code %d (its last words: %.400q); "+
		"check snapshots.image, snapshots.env and snapshots.memory, and the disk of its host", e.Code, logLine)
}
