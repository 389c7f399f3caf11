package cli

import (
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/format"
)

// release is the version of a release build. scripts/release sets it through the linker.
var release string

func newVersionCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the newest archive format that it reads",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return runVersion(p)
		},
	}
}

func runVersion(p *program) error {
	result := map[string]any{"version": version(), "format": format.Version}
	return p.printResult(result, func(w io.Writer) {
		render.Line(w, "coldgraph %s, archive format %s", version(), format.Version)
	})
}

// version returns the release or, in any other build, the module's version as Go recorded it.
func version() string {
	if release != "" {
		return release
	}
	if build, known := debug.ReadBuildInfo(); known {
		return build.Main.Version
	}
	return ""
}
