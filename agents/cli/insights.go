package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/insights/convert"
)

func (a *app) insightsCommand() *cobra.Command {
	return parent("insights", "Take over from the Data Archival agents of Cognizant Insights", a.insightsConvertCommand(), a.insightsImportCommand())
}

func (a *app) insightsConvertCommand() *cobra.Command {
	var timezone string
	command := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Turn the agents' config.json into coldgraph.yaml",
		Long: "Reads the config.json of the Neo4jArchival agent, of the ElasticTransfer agent, or both, and prints a\n" +
			"coldgraph.yaml. Standard error says what became of each key. Secrets are left out, and deletion stays off.",
		Example: "  coldgraph insights convert archival.json transfer.json > coldgraph.yaml",
		Args:    cobra.RangeArgs(1, 2),
		RunE:    func(_ *cobra.Command, paths []string) error { return a.convertInsights(paths, timezone) },
	}
	command.Flags().StringVar(&timezone, "timezone", "", "the time `zone` of the old agent's host (default its toolsTimeZone)")
	return command
}

func (a *app) convertInsights(paths []string, timezone string) error {
	var files []convert.File
	for _, path := range paths {
		data, err := readStart(path, convert.MaxFileSize+1)
		if err != nil {
			return usagef("%w; name an agent's config.json", err)
		}
		files = append(files, convert.File{Name: path, Data: data})
	}
	yaml, notes, err := convert.Settings(files, timezone)
	if err != nil {
		return usagef("%w", err)
	}
	for _, note := range notes {
		render.Line(a.console, "%s", note)
	}
	return a.result(map[string]any{"yaml": string(yaml), "notes": notes}, func(w io.Writer) { _, _ = w.Write(yaml) })
}

func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
