package lifecycle

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// maxListedIDs is the most ids by which receipts are searched. For more, it is cheaper to read them all.
const maxListedIDs = 50_000

// apply changes the archive. It may be repeated after a failure at any point.
func (j Job) apply(ctx context.Context, session *runs.Session, record *Record, pending *change) error {
	if err := j.Archive.Refresh(ctx); err != nil {
		return err
	}
	if record.Kind == Erasure {
		if err := forgetExamples(ctx, session, pending); err != nil {
			return err
		}
	}
	if record.IsRedaction() {
		return j.changeDocuments(ctx, "redacting", pending, redactor(j.Archive, record.Redacted, pending.Keys))
	}

	if err := j.amendReports(ctx, session, record, pending); err != nil {
		return err
	}
	if err := j.amendReceipts(ctx, pending); err != nil {
		return err
	}
	return j.changeDocuments(ctx, "removing", pending, j.Archive.Delete)
}

// forgetExamples takes out of all reports the texts that may quote a value of what is erased.
func forgetExamples(ctx context.Context, session *runs.Session, pending *change) error {
	nodes, relationships := pending.Versions.Nodes.IDs(), pending.Versions.Relationships.IDs()
	isErased := func(problem runs.Problem) bool {
		if problem.Kind == format.KindRelationship {
			return relationships.Has(problem.ID)
		}
		return nodes.Has(problem.ID)
	}
	reports, _, err := runs.AllRuns(ctx, session.Archive)
	if err != nil {
		return err
	}
	for _, report := range reports {
		if !report.ForgetValues(isErased) {
			continue
		}
		forget := func(stored *runs.Report) { stored.ForgetValues(isErased) }
		if err := session.AmendAny(ctx, report.Run, forget); err != nil {
			return err
		}
	}
	return nil
}

func (j Job) amendReports(ctx context.Context, session *runs.Session, record *Record, pending *change) error {
	j.Meter.Begin("amending reports", 0, int64(len(pending.Written)))
	for _, run := range pending.writers() {
		allow := func(report *runs.Report) { report.AllowFor(record.ID, record.Kind == Erasure, pending.Written[run]) }
		if err := session.AmendAny(ctx, run, allow); err != nil {
			return err
		}
		j.Meter.Advance(1, 0)
	}
	return nil
}

// amendReceipts takes the change's versions out of the receipts that list them.
func (j Job) amendReceipts(ctx context.Context, pending *change) error {
	j.Meter.Begin("amending receipts", 0, 0)
	amend := func(receipt *format.Receipt) error {
		lostNodes := receipt.Remove(format.KindNode, pending.Versions.Nodes.Has)
		lostRelationships := receipt.Remove(format.KindRelationship, pending.Versions.Relationships.Has)
		if !lostNodes && !lostRelationships {
			return nil
		}
		return j.Archive.ReplaceReceipt(ctx, receipt)
	}
	oldest := pending.writers()[0] // No earlier receipt can list one of them.
	if pending.Versions.Nodes.Len()+pending.Versions.Relationships.Len() > maxListedIDs {
		if err := j.Archive.EachReceiptSince(ctx, oldest, amend); err != nil {
			return err
		}
		return j.Archive.Refresh(ctx)
	}

	for _, kind := range relationshipsFirst {
		ids := slices.Collect(pending.Versions.Of(kind).IDs().All())
		if err := j.Archive.EachReceiptListing(ctx, kind, ids, oldest, amend); err != nil {
			return err
		}
		if err := j.Archive.Refresh(ctx); err != nil {
			return err
		}
	}
	return nil
}

// changeDocuments passes each page of the change's documents to edit. What it did to the relationships is visible
// before it turns to the nodes.
func (j Job) changeDocuments(
	ctx context.Context, verb string, pending *change, edit func(context.Context, []archival.StoredVersion) error,
) error {
	for _, kind := range relationshipsFirst {
		j.Meter.Begin(verb+" "+kind.String()+"s", 0, pending.Versions.Of(kind).Len())
		err := pending.eachDocument(ctx, j.Archive, kind, func(page []archival.StoredVersion) error {
			j.Meter.Advance(int64(len(page)), int64(len(page)))
			return edit(ctx, page)
		})
		if err != nil {
			return err
		}
		if err := j.Archive.Refresh(ctx); err != nil {
			return err
		}
	}
	return nil
}
