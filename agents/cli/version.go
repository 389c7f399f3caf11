package cli

import (
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/format"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the newest archive format that it reads",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.result(map[string]any{"version": version(), "format": format.Version}, func(w io.Writer) {
				render.Line(w, "coldgraph %s, archive format %s", version(), format.Version)
			})
		},
	}
}
