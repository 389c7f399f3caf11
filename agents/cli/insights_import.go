package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/agents/insights/importer"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

// oldClusterNames are what errors call the settings of the cluster that holds the old archive.
var oldClusterNames = config.Names{
	URL:      "--from-url",
	User:     "--from-user",
	Password: importer.PasswordVariable,
	CAFile:   "--from-ca-file",
}

type insightsImportOptions struct {
	url      string
	user     string
	caFile   string
	indices  []string
	dryRun   bool
	noSource bool
}

func newInsightsImportCommand(p *program) *cobra.Command {
	var options insightsImportOptions
	command := &cobra.Command{
		Use:   "import --from-url URL",
		Short: "Copy the archive that Insights wrote into coldgraph's",
		Long: "Reads the indices of the Neo4jArchival agent, " +
			"and stores their nodes, relationships and index definitions like\n" +
			"any others. It changes neither the old indices nor the source. " +
			"The same command resumes, and a repeat adds nothing.\n\n" +
			"The password for --from-user comes from " +
			importer.PasswordVariable + ", or " + importer.PasswordVariable + "_FILE.",
		Example: "  coldgraph insights import --from-url http://localhost:9200 --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runInsightsImport(command.Context(), p, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.url, "from-url", "", "the `URL` of the Elasticsearch that holds the old archive")
	flags.StringVar(&options.user, "from-user", "", "the `user` there")
	flags.StringVar(&options.caFile, "from-ca-file", "", "a PEM `file` with the authority that signed its certificate")
	flags.StringArrayVar(&options.indices, "index", nil, "import only this old `index`; repeatable")
	flags.BoolVar(&options.dryRun, "dry-run", false, "only read and count the old archive")
	flags.BoolVar(&options.noSource, "no-source", false, "do not look in Neo4j for the ends that were never archived")
	_ = command.MarkFlagRequired("from-url")
	return command
}

func runInsightsImport(ctx context.Context, p *program, options insightsImportOptions) error {
	settings, err := p.loadSettings()
	if err != nil {
		return err
	}
	report, err := importOldArchive(ctx, p, settings, options)
	if err != nil {
		return err
	}
	printErr := p.printResult(report, func(w io.Writer) { render.ImportReport(w, report) })
	if leftOut := render.LeftOutOfImport(report); leftOut > 0 {
		return incompletef("of the old archive, %s could not be read or stored; "+
			"keep the old indices, and see what the report names", words.Counted(leftOut, "item"))
	}
	return printErr
}

// importOldArchive connects to the servers that the import needs, and runs it. A dry run needs only the old cluster.
func importOldArchive(
	ctx context.Context, p *program, settings *config.Config, options insightsImportOptions,
) (*runs.Report, error) {
	oldCluster, err := openOldCluster(ctx, options)
	if err != nil {
		return nil, err
	}
	defer oldCluster.Close()
	importJob := importer.Import{
		Old:      oldCluster,
		Indices:  options.indices,
		Settings: settings.Archive,
		Zone:     settings.Zone(),
		Meter:    &progress.Meter{},
	}
	if !options.dryRun {
		archive, err := app.OpenArchive(ctx, settings.Elasticsearch)
		if err != nil {
			return nil, err
		}
		defer archive.Close()
		importJob.Archive = archive
	}
	if !options.dryRun && !options.noSource {
		source, err := app.OpenSource(ctx, settings.Neo4j)
		if err != nil {
			return nil, fmt.Errorf("%w; or pass --no-source, "+
				"and ends that were never archived keep only their uuid and time", err)
		}
		defer source.Close()
		importJob.Source = source
	}

	stopProgress := p.console.showProgress(importJob.Meter.Read)
	defer stopProgress()
	if options.dryRun {
		return importJob.DryRun(ctx)
	}
	return importJob.Run(ctx)
}

// openOldCluster connects with the flags alone. They are checked like the archive's settings, and inherit none of them.
func openOldCluster(ctx context.Context, options insightsImportOptions) (app.ForeignCluster, error) {
	if options.url == "" {
		return nil, usagef("--from-url is empty; write it as in http://localhost:9200")
	}
	settings, err := config.ElasticsearchFromFlags(
		oldClusterNames, options.url, options.user, options.caFile, os.Environ())
	if err != nil {
		return nil, importer.AboutOldCluster(err)
	}
	cluster, err := app.OpenForeignCluster(ctx, settings)
	if err != nil {
		return nil, importer.AboutOldCluster(err)
	}
	return cluster, nil
}
