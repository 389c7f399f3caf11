package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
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
	return query, rangeError(err)
}

// rangeError makes a wrong call of a malformed or empty range, and passes other errors on.
func rangeError(err error) error {
	var malformed *when.FieldError
	switch {
	case errors.As(err, &malformed):
		flag := strings.NewReplacer("labels", "label", "types", "type").Replace(malformed.Field)
		return usagef("--%s: %w", flag, malformed.Err)
	case errors.As(err, new(*rangeread.EmptyError)):
		return usagef("%w", err)
	}
	return err
}
