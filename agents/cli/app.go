package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
)

// An app is what all commands share: the global flags, and where to print.
type app struct {
	configPath string
	json       bool

	out     io.Writer // results
	console *console  // progress and logs

	began   bool // the command line was accepted
	printed bool // the one JSON value is out
}

// settings loads the settings, and makes the log follow them.
func (a *app) settings() (*config.Config, error) {
	settings, err := config.Load(a.configPath, os.Environ())
	if err != nil {
		return nil, err
	}
	a.logAs(settings.Log)
	return settings, nil
}

func (a *app) logAs(settings config.Log) {
	var handler slog.Handler = slog.NewJSONHandler(a.console, &slog.HandlerOptions{Level: settings.Level})
	if settings.Format != "json" {
		handler = tint.NewTextHandler(a.console, &tint.Options{Level: settings.Level, TimeFormat: time.RFC3339, NoColor: !a.console.colored(), ReplaceAttr: plainAttribute})
	}
	slog.SetDefault(slog.New(handler))
}

// plainAttribute keeps what a server quotes from the data from acting on the terminal.
func plainAttribute(_ []string, attribute slog.Attr) slog.Attr {
	switch value := attribute.Value.Any().(type) {
	case string, error:
		return slog.String(attribute.Key, render.Escape(fmt.Sprint(value)))
	}
	return attribute
}

// openArchive loads the settings and connects to the archive. The caller closes it.
func (a *app) openArchive(ctx context.Context) (*config.Config, *elastic.Archive, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	archive, err := elastic.Connect(ctx, settings.Elasticsearch)
	return settings, archive, err
}

// servers are the source and the archive, connected.
type servers struct {
	source  *neo4jdb.Database
	archive *elastic.Archive
}

func connect(ctx context.Context, settings *config.Config) (servers, error) {
	source, err := neo4jdb.Connect(ctx, settings.Neo4j)
	if err != nil {
		return servers{}, err
	}
	archive, err := elastic.Connect(ctx, settings.Elasticsearch)
	if err != nil {
		source.Close()
		return servers{}, err
	}
	return servers{source, archive}, nil
}

func (s servers) close() {
	s.source.Close()
	s.archive.Close()
}
