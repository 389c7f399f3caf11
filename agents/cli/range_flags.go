package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// rangeFlags are the flags that select a part of the archive. Export, restore and snapshot create share them.
type rangeFlags struct {
	request  rangeread.Request
	subjects subjectFlags
}

// register declares those that restore has too.
func (f *rangeFlags) register(command *cobra.Command) {
	registerPeriod(command, &f.request)
	flags := command.Flags()
	flags.StringArrayVar(&f.request.Labels, "label", nil,
		"only nodes with this `label`, and their neighbours (repeatable)")
	flags.StringArrayVar(&f.request.Types, "type", nil,
		"only relationships of this `type` (repeatable)")
	flags.StringVar(&f.request.Context, "context", string(rangeread.Whole),
		"`whole|linked`: all of the context, or only its nodes that the range touches")
	choices := []string{string(rangeread.Whole), string(rangeread.Linked)}
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("context", complete)
}

// registerPeriod declares the flags that give the dates of a range.
func registerPeriod(command *cobra.Command, request *rangeread.Request) {
	flags := command.Flags()
	flags.StringVar(&request.From, "from", "",
		"first `date` of the range: 2024-03-31, 2024-03, 2024-Q1, 2024 or an instant")
	flags.StringVar(&request.To, "to", "",
		"last `date` of the range; all of a day, month, quarter or year is included")
	flags.BoolVar(&request.All, "all", false,
		"the whole archive, in place of --from and --to")
}

// registerForReading declares those that restore lacks: --neighbors, --subject and --along.
func (f *rangeFlags) registerForReading(command *cobra.Command) {
	f.subjects.register(command)
	command.Flags().BoolVar(&f.request.Neighbors, "neighbors", false,
		"also relationships to nodes that are outside the range or were never due; those get the label "+
			rangeread.OutOfRangeLabel)
}

// typed returns the values of all the flags.
func (f *rangeFlags) typed() rangeread.Request {
	request := f.request
	request.Subjects = f.subjects.subjects
	request.Along = f.subjects.along
	return request
}

// query parses the flags. If they name subjects, it must pass through resolveAndCheck before it is read.
func (f *rangeFlags) query(zone *time.Location) (rangeread.Query, error) {
	query, err := f.typed().Parse(zone)
	if err != nil {
		return rangeread.Query{}, blameFlag(usererror.From(err))
	}
	return query, nil
}

// resolveAndCheck finds a query's subjects in the archive, and then checks it as rangeread.Check does.
func resolveAndCheck(
	ctx context.Context, archive archival.Archive, query rangeread.Query,
) (resolved rangeread.Query, warnings []string, err error) {
	resolved, err = query.Resolve(ctx, archive)
	if err != nil {
		return rangeread.Query{}, nil, blameSubjectFlag(err)
	}
	warnings, err = rangeread.Check(ctx, archive, resolved, resolved.Zone)
	return resolved, warnings, err
}

// blameFlag turns an error about a field of a request into one about the flag that sets that field.
func blameFlag(invalid *usererror.Error) error {
	switch invalid.Setting {
	case "name": // A snapshot's name is an argument, and has no flag.
		return usererror.InSetting("", invalid)
	case "labels":
		return usererror.InSetting("--label", invalid)
	case "types":
		return usererror.InSetting("--type", invalid)
	default:
		return usererror.InSetting("--"+invalid.Setting, invalid)
	}
}
