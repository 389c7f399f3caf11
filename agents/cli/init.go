package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/setup"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/probe"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// initFlags are the settings that init also takes as flags. None is a secret.
var initFlags = []struct{ name, key, usage string }{
	{"neo4j-url", "neo4j.url", "the source's `URL` (default bolt://localhost:7687)"},
	{"neo4j-user", "neo4j.user", "the source's `user` (default neo4j)"},
	{"neo4j-database", "neo4j.database", "the source `database` (default the server's)"},
	{"elasticsearch-url", "elasticsearch.url", "the archive's `URL` (default http://localhost:9200)"},
	{"prefix", "elasticsearch.prefix", "the `prefix` of the archive's indices (default coldgraph)"},
	{"timezone", "timezone", "the `zone` of times without an offset (default UTC)"},
	{"older-than", "archive.older_than", "write this `age` as the cutoff"},
	{"before", "archive.before", "write this `date` as the cutoff"},
}

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Look at the source, and write a commented coldgraph.yaml",
		Long: "Samples the source, and writes a settings file with a rule for each label that has a time and a key for each\n" +
			"that has one. It only reads the source, never overwrites a file, and writes no password.\n\n" +
			"The password comes from COLDGRAPH_NEO4J_PASSWORD or COLDGRAPH_NEO4J_PASSWORD_FILE.",
		Example: "  coldgraph init --neo4j-url bolt://graph.internal:7687 --older-than 2y",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := initSettings(command)
			if err != nil {
				return err
			}
			return a.initialize(command.Context(), settings)
		},
	}
	for _, flag := range initFlags {
		command.Flags().String(flag.name, "", flag.usage)
	}
	command.MarkFlagsMutuallyExclusive("older-than", "before")
	return command
}

// initSettings reads the flags as if they were variables, so that both are checked alike.
func initSettings(command *cobra.Command) (*config.Config, error) {
	environ, flagOf := os.Environ(), map[string]string{}
	if command.Flags().Changed("older-than") || command.Flags().Changed("before") {
		environ = append(environ, config.Variable("archive.older_than")+"=", config.Variable("archive.before")+"=")
	}
	for _, flag := range initFlags {
		if value, _ := command.Flags().GetString(flag.name); value != "" {
			variable := config.Variable(flag.key)
			environ, flagOf[variable] = append(environ, variable+"="+value), "--"+flag.name
		}
	}
	settings, err := config.Parse(nil, environ)
	if fault, ok := errors.AsType[*usererror.Error](err); ok {
		if flag, fromFlag := flagOf[fault.Origin.Variable]; fromFlag {
			fault.Origin = usererror.Origin{}
			fault.Setting = flag
		}
	}
	return settings, err
}

func (a *app) initialize(ctx context.Context, settings *config.Config) error {
	path := cmp.Or(a.configPath, os.Getenv(config.Variable("config")), config.DefaultFile)
	if err := setup.CheckNew(path); err != nil {
		return writeError(path, err)
	}
	source, err := neo4jdb.Connect(ctx, settings.Neo4j)
	if neo4jdb.Failed(err, neo4jdb.Denied) && settings.Neo4j.Password == "" {
		return usagef("Neo4j at %s asks for a login; set %s", settings.Neo4j.URL, config.Variable("neo4j.password"))
	} else if err != nil {
		return err
	}
	defer source.Close()
	var meter progress.Meter
	stop := a.watch(meter.Read)
	survey, err := probe.SurveyGraph(ctx, source, settings.Zone(), &meter)
	stop()
	if err != nil {
		return err
	}
	result, err := setup.Write(path, settings, survey)
	if err != nil {
		return writeError(path, err)
	}
	return a.result(result, func(w io.Writer) { setup.Summarize(w, result, settings) })
}

func writeError(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists, and init never overwrites; move it, or name another file with --config", path)
	}
	return usagef("%w; name a file that can be written with --config", err)
}
