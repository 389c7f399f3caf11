package loss

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// CheckNoneOpen fails while the archive has an open loss. The error has the given cause, and says how to settle that.
func CheckNoneOpen(ctx context.Context, archive archival.Archive, cause string) error {
	assessment, err := Assess(ctx, archive)
	if err != nil || len(assessment.Losses.With(Open)) == 0 {
		return err
	}
	return usererror.New(cause, "run `coldgraph verify`, and bring them back or accept their loss")
}

// FirstOutOfReach returns an index that exists and cannot be read, so that its documents only seem to be lost.
func FirstOutOfReach(conditions []archival.IndexCondition) (index string, found bool) {
	for _, condition := range conditions {
		if condition.Unavailable || condition.OutsideAlias {
			return condition.Index, true
		}
	}
	return "", false
}
