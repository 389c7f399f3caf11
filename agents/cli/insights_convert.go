package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/insights/convert"
)

type insightsConvertOptions struct {
	paths    []string
	timezone string
}

func newInsightsConvertCommand(p *program) *cobra.Command {
	var options insightsConvertOptions
	command := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Turn the agents' config.json into coldgraph.yaml",
		Long: "Reads the config.json of the Neo4jArchival agent, of the ElasticTransfer agent, or both, " +
			"and prints a\n" +
			"coldgraph.yaml. Standard error says what became of each key. " +
			"Secrets are left out, and deletion stays off.",
		Example: "  coldgraph insights convert archival.json transfer.json > coldgraph.yaml",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			options.paths = args
			return runInsightsConvert(p, options)
		},
	}
	command.Flags().StringVar(&options.timezone, "timezone", "",
		"the time `zone` of the old agent's host (default its toolsTimeZone)")
	return command
}

func runInsightsConvert(p *program, options insightsConvertOptions) error {
	var files []convert.File
	for _, path := range options.paths {
		// One byte more than the limit lets the converter see that a file is too large.
		data, err := readAtMost(path, convert.MaxFileSize+1)
		if err != nil {
			return usagef("%w; name an agent's config.json", err)
		}
		files = append(files, convert.File{Name: path, Data: data})
	}
	yaml, notes, err := convert.Settings(files, options.timezone)
	if err != nil {
		return usagef("%w", err)
	}
	for _, note := range notes {
		render.Line(p.console, "%s", note)
	}
	result := map[string]any{"yaml": string(yaml), "notes": notes}
	return p.printResult(result, func(w io.Writer) { _, _ = w.Write(yaml) })
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
