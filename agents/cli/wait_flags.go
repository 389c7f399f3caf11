package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/config/when"
)

// minBuildWait is the least that a command waits for a build to begin, whatever --max-wait says.
const minBuildWait = 3 * time.Second

// waitFlags say how snapshot create and snapshot rebuild wait for the build.
type waitFlags struct {
	noWait  bool
	maxWait string
}

// A buildWait is the waitFlags, parsed.
type buildWait struct {
	skip bool
	// idleTimeout is how long to wait while no agent works on the build. A build that is under way has no limit.
	idleTimeout time.Duration
}

func (f *waitFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.noWait, "no-wait", false, "only queue the request, for an agent or for serve to build")
	flags.StringVar(&f.maxWait, "max-wait", "10min", "give up after waiting this `age` for an agent or a free port")
}

func (f *waitFlags) parse() (buildWait, error) {
	maxWait, err := when.ParseAge(f.maxWait)
	if err != nil {
		return buildWait{}, usagef("--max-wait: %w", err)
	}
	return buildWait{skip: f.noWait, idleTimeout: max(maxWait.Duration(), minBuildWait)}, nil
}
