package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/archival/find"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/subject"
)

const (
	defaultFindLimit = 20
	maxFindLimit     = 10_000
)

type findOptions struct {
	label string
	keys  []string // each is NAME=VALUE
	limit int
	scan  bool
}

func newFindCommand(p *program) *cobra.Command {
	var options findOptions
	command := &cobra.Command{
		Use:   "find --label LABEL --key NAME=VALUE",
		Short: "Show what became of one node: its versions, its relationships, and the run that deleted it",
		Long: "Finds a node in the archive. " +
			"A value matches text, a number, a boolean, a date or a datetime that is written so.\n" +
			"A key from archive.keys or a uniqueness constraint is found at once; " +
			"any other property by reading the whole label.\n\n" +
			"Exits 1 if there is no such node.",
		Example: "  coldgraph find --label Order --key orderID=10248\n" +
			"  coldgraph find --label Invoice --key year=2020 --key number=17",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runFind(command.Context(), p, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.label, "label", "", "a `label` of the node")
	flags.StringArrayVar(&options.keys, "key", nil, "a property of the node, as `NAME=VALUE`; repeatable")
	flags.IntVar(&options.limit, "limit", defaultFindLimit,
		"show at most this `number` of nodes, and of each one's versions and relationships")
	flags.BoolVar(&options.scan, "scan", false, "read the whole label, even for a key")
	_ = command.MarkFlagRequired("label")
	_ = command.MarkFlagRequired("key")
	return command
}

func runFind(ctx context.Context, p *program, options findOptions) error {
	values, err := parseKeyFlags(options.keys)
	if err != nil {
		return err
	}
	if options.limit < 1 || options.limit > maxFindLimit {
		return usagef("--limit: choose a number from 1 to %d", maxFindLimit)
	}
	settings, archive, err := p.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()

	meter := &progress.Meter{}
	stopProgress := p.console.showProgress(meter.Read)
	found, err := find.Nodes(ctx, archive, find.Search{
		Label:  options.label,
		Values: values,
		Keys:   settings.Archive.Keys,
		Limit:  options.limit,
		Scan:   options.scan,
		Meter:  meter,
	})
	stopProgress()
	properties := strings.Join(slices.Sorted(maps.Keys(values)), ", ")
	noteEnded(ctx, archive, audit.Find, options.label+" by "+properties, err)
	if err != nil {
		return err
	}

	var notFound error
	if found.Total == 0 {
		notFound = explainNotFound(ctx, archive, options)
	}
	printErr := p.printResult(found, func(w io.Writer) { render.FoundNodes(w, found, settings.Zone()) })
	if notFound != nil {
		return notFound
	}
	return printErr
}

// parseKeyFlags returns the value of each --key by the property's name.
func parseKeyFlags(keys []string) (map[string]string, error) {
	if len(keys) > subject.MaxProperties {
		return nil, usagef("--key: give at most %d", subject.MaxProperties)
	}
	values := map[string]string{}
	for _, key := range keys {
		name, value, hasValue := strings.Cut(key, "=")
		if !hasValue || name == "" {
			return nil, usagef("--key: %.60q is not NAME=VALUE; write it as in orderID=10248", key)
		}
		if _, repeated := values[name]; repeated {
			return nil, usagef("--key: %.60q is given twice; look for one node at a time", name)
		}
		values[name] = value
	}
	return values, nil
}

// explainNotFound returns an error that says whether the label or the key matched nothing.
func explainNotFound(ctx context.Context, archive archival.Archive, options findOptions) error {
	if err := subject.CheckLabel(ctx, archive, options.label); err != nil {
		return err
	}
	return fmt.Errorf("no %.60s node with %.200s is in the archive; "+
		"check the spelling and the case, or look in the source",
		options.label, strings.Join(options.keys, " and "))
}
