package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/find"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/config"
)

const (
	maxFindKeys  = 8
	maxFindLimit = 10_000
)

func (a *app) findCommand() *cobra.Command {
	var keys []string
	search := find.Search{Meter: &progress.Meter{}}
	command := &cobra.Command{
		Use:   "find --label LABEL --key NAME=VALUE",
		Short: "Show what became of one node: its versions, its relationships, and the run that deleted it",
		Long: "Finds a node in the archive. A value matches text, a number, a boolean, a date or a datetime that is written so.\n" +
			"A key from archive.keys or a uniqueness constraint is found at once; any other property by reading the whole label.\n\n" +
			"Exits 1 if there is no such node.",
		Example: "  coldgraph find --label Order --key orderID=10248\n  coldgraph find --label Invoice --key year=2020 --key number=17",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.runFind(command.Context(), search, keys) },
	}
	command.Flags().StringVar(&search.Label, "label", "", "a `label` of the node")
	command.Flags().StringArrayVar(&keys, "key", nil, "a property of the node, as `NAME=VALUE`; repeatable")
	command.Flags().IntVar(&search.Limit, "limit", 20, "show at most this `number` of nodes, and of each one's versions and relationships")
	command.Flags().BoolVar(&search.Scan, "scan", false, "read the whole label, even for a key")
	_ = command.MarkFlagRequired("label")
	_ = command.MarkFlagRequired("key")
	return command
}

func parseKeys(keys []string) (map[string]string, error) {
	if len(keys) > maxFindKeys {
		return nil, usagef("--key: give at most %d", maxFindKeys)
	}
	values := map[string]string{}
	for _, key := range keys {
		name, value, hasValue := strings.Cut(key, "=")
		if !hasValue || name == "" {
			return nil, usagef("--key: %.60q is not NAME=VALUE; write it as in orderID=10248", key)
		}
		if _, twice := values[name]; twice {
			return nil, usagef("--key: %.60q is given twice; look for one node at a time", name)
		}
		values[name] = value
	}
	return values, nil
}

func (a *app) runFind(ctx context.Context, search find.Search, keys []string) (err error) {
	if search.Values, err = parseKeys(keys); err != nil {
		return err
	}
	if search.Limit < 1 || search.Limit > maxFindLimit {
		return usagef("--limit: choose a number from 1 to %d", maxFindLimit)
	}
	settings, archive, err := a.openArchive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	search.Keys = settings.Archive.Keys
	stop := a.watch(search.Meter.Read)
	found, err := find.Nodes(ctx, archive, search)
	stop()
	if err != nil {
		return err
	}
	if found.Total == 0 {
		err = explainNotFound(ctx, archive, search.Label, keys)
	}
	return cmp.Or(err, a.result(found, func(w io.Writer) { render.FoundNodes(w, found, settings.Zone()) }))
}

func explainNotFound(ctx context.Context, archive archival.Archive, label string, keys []string) error {
	labelled, err := archive.CountNodesWithLabel(ctx, label)
	if err != nil {
		return err
	}
	if labelled > 0 {
		return fmt.Errorf("no %.60s node with %.200s is in the archive; check the spelling and the case, or look in the source", label, strings.Join(keys, " and "))
	}
	indices, err := archive.Indices(ctx)
	var labels []string
	for _, index := range indices {
		if index.Key.Kind == format.KindDueNode {
			labels = append(labels, index.Key.Name)
		}
	}
	mend := "`coldgraph status` lists what it holds"
	if near, found := config.Nearest(label, labels); found {
		mend = fmt.Sprintf("did you mean %.60q?", near)
	}
	return cmp.Or(err, fmt.Errorf("no node in the archive %s has the label %.60q; %s", archive.Names(), label, mend))
}
