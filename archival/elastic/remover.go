package elastic

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// EachStored passes visit the documents of these versions, and perhaps of others of their runs.
func (a *Archive) EachStored(
	ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]archival.StoredVersion) error,
) error {
	return a.eachStoredPage(ctx, kind, versionsNamed(refs), visit)
}

// EachStoredRelationshipOf passes visit every version that ends on one of these nodes, and perhaps some others.
func (a *Archive) EachStoredRelationshipOf(
	ctx context.Context, nodes []format.Entity, visit func([]archival.StoredVersion) error,
) error {
	return a.eachStoredPage(ctx, format.KindRelationship, endingOn(nodes), visit)
}

// EachAgedRelationship passes visit the versions of relationships that an Age selects.
func (a *Archive) EachAgedRelationship(
	ctx context.Context, age archival.Age, visit func([]archival.StoredVersion) error,
) error {
	return a.eachStoredPage(ctx, format.KindRelationship, aged(age), visit)
}

// EachAgedNode passes visit the headers of the nodes that an Age selects, and of all that are neither due nor context.
func (a *Archive) EachAgedNode(ctx context.Context, age archival.Age, visit func([]format.Header) error) error {
	isNeighbour := and(a.inContextIndex(), not(has(fieldContext)))
	return a.eachHeaderPage(ctx, format.KindNode, or(aged(age), isNeighbour), visit)
}

func aged(age archival.Age) queryFilter {
	ended := and(or(has(fieldContext), has(fieldExcluded)), has(fieldUntil), not(endedAfter(age.EndedBy)))
	return or(during(fieldTime, time.Time{}, age.Before), ended)
}

func (a *Archive) eachStoredPage(
	ctx context.Context, kind format.Kind, filter queryFilter, visit func([]archival.StoredVersion) error,
) error {
	return a.eachHitPage(ctx, kind, filter, func(hits []searchHit) error {
		page := make([]archival.StoredVersion, 0, len(hits))
		for _, hit := range hits {
			document, damage := hit.document()
			if document.IsZero() {
				continue
			}
			version := archival.Version{Index: hit.index, Document: document}
			page = append(page, archival.StoredVersion{Version: version, DocumentID: hit.id, Damaged: damage != nil})
		}
		return visit(page)
	})
}

// CheckDeletable deletes from each index a document that cannot exist. That meets the same privileges and blocks as a
// real deletion.
func (a *Archive) CheckDeletable(ctx context.Context, indices []string) error {
	probes := make([]archival.StoredVersion, len(indices))
	for i, index := range indices {
		probes[i] = archival.StoredVersion{Version: archival.Version{Index: index}, DocumentID: "probe"}
	}
	return a.Delete(ctx, probes)
}

// Delete deletes documents durably. It does not use delete-by-query, which cannot say which documents it took.
func (a *Archive) Delete(ctx context.Context, documents []archival.StoredVersion) error {
	if len(documents) == 0 {
		return nil
	}
	var body []byte
	for _, document := range documents {
		body = a.appendAction(body, "delete", document.Index, document.DocumentID)
	}
	if err := withRetries(ctx, func() error { return a.sendDeletions(ctx, body, len(documents)) }); err != nil {
		return usererror.Wrap("delete from the archive", err)
	}
	return nil
}

// sendDeletions makes one attempt, and returns the first refusal.
func (a *Archive) sendDeletions(ctx context.Context, body []byte, count int) error {
	answer, err := a.once(ctx, esapi.BulkRequest{
		Body:       bytes.NewReader(body),
		FilterPath: []string{"items.*.status", "items.*.error"},
	})
	if err != nil {
		return err
	}
	items := answer.Get("items.#.*").Array()
	if len(items) != count {
		return partialError(fmt.Sprintf("%d of %d deletions were answered", len(items), count))
	}
	for _, item := range items {
		status := int(item.Get("status").Int())
		if status != http.StatusOK && status != http.StatusNotFound {
			return a.decodeHTTPError(status, item.Get("error"))
		}
	}
	return nil
}
