package verify

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// AcceptLoss records, under the lease, that all which is missing from an archive is gone for good. It returns what
// Archive finds after that. Damaged documents stay faults, since they are not missing.
func AcceptLoss(
	ctx context.Context, archive archival.Archive, leaseDuration time.Duration, meter *progress.Meter,
) (*Result, error) {
	// Taking the lease would create an archive under a mistyped prefix.
	if err := checkAllIsInReach(ctx, archive); err != nil {
		return nil, err
	}
	// The session is not opened as a run's is, because that would upgrade the archive.
	lease, err := runs.Acquire(ctx, archive, leaseDuration)
	if err != nil {
		return nil, err
	}
	session := &runs.Session{Lease: lease, Archive: archive, Meter: meter}
	defer session.Release()
	ctx, unbind := session.Bind(ctx)
	defer unbind(nil)

	v := newVerifier(archive, 1, meter)
	v.accepting = true
	result, err := v.verify(ctx)
	if err != nil || !result.Complete {
		return result, err
	}
	if err := loss.Accept(ctx, session, v.uncountedLosses()); err != nil {
		return nil, err
	}
	return Archive(ctx, archive, 1, meter)
}

// checkAllIsInReach fails if there is no archive, or if it has an index whose documents only seem to be missing.
func checkAllIsInReach(ctx context.Context, archive archival.Archive) error {
	conditions, err := archive.InspectIndices(ctx)
	if err != nil {
		return err
	}
	if len(conditions) == 0 {
		return ErrNoArchive
	}
	if index, found := loss.FirstOutOfReach(conditions); found {
		cause := "no loss was accepted, because the index " + index + " exists and cannot be read"
		return usererror.New(cause, "`coldgraph verify` says how to bring it back; or else delete it first")
	}
	return nil
}

// uncountedLosses lists what is missing by the word of receipts, reports or relationships, and by no count of
// documents.
func (v *verifier) uncountedLosses() (uncounted loss.Losses) {
	counted := slices.DeleteFunc(slices.Clone(v.assessment.Losses), func(lost loss.Loss) bool {
		return !lost.IsCounted() || lost.Cause == loss.CopiedAgain
	})
	for wrote, missing := range v.lostAfterPurge {
		if beyond := missing - wrote.among(counted).Count(); beyond > 0 {
			uncounted = append(uncounted, loss.Uncounted(wrote.run, wrote.kind, beyond))
		}
	}
	for run, count := range v.unlisted {
		uncounted = append(uncounted, loss.Loss{Run: run, Index: v.archive.Names().Receipts(), Count: count})
	}
	if dangling := v.findings[MissingEnd]; dangling != nil && len(slices.Concat(counted, uncounted).OfNodes()) == 0 {
		for run := range dangling.runs {
			uncounted = append(uncounted, loss.Uncounted(run, format.KindContextNode, 0))
		}
	}
	return uncounted
}

// A writer stands for the nodes, or the relationships, that one run wrote. Without a kind it stands for its receipts.
type writer struct {
	run  format.RunID
	kind format.Kind
}

// writtenBy counts context nodes as nodes.
func writtenBy(run format.RunID, kind format.Kind) writer {
	if kind == format.KindContextNode {
		kind = format.KindNode
	}
	return writer{run: run, kind: kind}
}

// among returns the losses of these documents.
func (w writer) among(losses loss.Losses) (own loss.Losses) {
	for _, lost := range losses {
		if writtenBy(lost.Run, lost.Kind) == w {
			own = append(own, lost)
		}
	}
	return own
}

func (v *verifier) acceptedOf(w writer) loss.Losses {
	return w.among(v.assessment.Losses).With(loss.Accepted)
}
