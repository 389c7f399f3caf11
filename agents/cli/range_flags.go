package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// rangeFlags are the flags that select a part of the archive, as typed.
type rangeFlags struct{ rangeread.Request }

// add declares all of them but --neighbors.
func (r *rangeFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&r.From, "from", "", "first `date` of the range: 2024-03-31, 2024-03, 2024-Q1, 2024 or an instant")
	flags.StringVar(&r.To, "to", "", "last `date` of the range; all of a day, month, quarter or year is included")
	flags.BoolVar(&r.All, "all", false, "the whole archive, in place of --from and --to")
	flags.StringArrayVar(&r.Labels, "label", nil, "only nodes with this `label`, and their far ends (repeatable)")
	flags.StringArrayVar(&r.Types, "type", nil, "only relationships of this `type` (repeatable)")
}

func (r *rangeFlags) addNeighbors(command *cobra.Command) {
	command.Flags().BoolVar(&r.Neighbors, "neighbors", false, "also links to nodes outside the range, which get the label "+rangeread.OutOfRangeLabel)
}

func (r *rangeFlags) query(zone *time.Location) (rangeread.Query, error) {
	query, err := r.Parse(zone)
	if err != nil {
		return query, blameFlag(usererror.From(err))
	}
	return query, nil
}

// blameFlag returns the refusal of a request's field as a refusal of the flag that sets that field.
func blameFlag(refusal *usererror.Error) error {
	switch refusal.Setting {
	case "name": // a snapshot's name is an argument
		return usererror.InSetting("", refusal)
	case "labels":
		return usererror.InSetting("--label", refusal)
	case "types":
		return usererror.InSetting("--type", refusal)
	}
	return usererror.InSetting("--"+refusal.Setting, refusal)
}
