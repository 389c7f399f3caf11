package find

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A History is what became of one node.
type History struct {
	Entity format.Entity `json:"entity"`
	// DeletedBy is the run that deleted the node from the source, and RestoredBy the one that put it back. At most one
	// is set, for whichever happened last.
	DeletedBy  format.RunID `json:"deleted_by,omitzero"`
	RestoredBy format.RunID `json:"restored_by,omitzero"`
	// Disappearance is set if the application, and no run, has deleted the node.
	Disappearance     *Disappearance `json:"deleted_by_application,omitempty"`
	VersionCount      int64          `json:"version_count"`
	Versions          []Version      `json:"versions"` // the last ones, oldest first
	RelationshipCount int64          `json:"relationship_count"`
	Relationships     []Relationship `json:"relationships"`
}

// A Version is one document of a node.
type Version struct {
	Run       format.RunID `json:"run"`
	RunKind   RunKind      `json:"run_kind"`
	ID        int64        `json:"id"` // in Neo4j, except after an import
	Time      time.Time    `json:"time,omitzero"`
	Context   bool         `json:"context"` // not due: a part of the context, or a neighbour
	DeletedBy format.RunID `json:"deleted_by,omitzero"`
	Damaged   bool         `json:"damaged,omitempty"`
	format.Node
}

// A RunKind says how a version came into the archive.
type RunKind string

// The kinds of run.
const (
	Copying   RunKind = "archive"
	Restoring RunKind = "restore"
	Importing RunKind = "import"
)

// A historyReader gathers the histories of nodes, one at a time.
type historyReader struct {
	archive  archival.Archive
	keys     format.Keys
	limit    int                      // for a node's versions, and for its relationships
	runKinds map[format.RunID]RunKind // of the runs whose reports were read
	reports  []runs.Report            // of all runs, once a Disappearance has needed them
}

func (r *historyReader) history(ctx context.Context, node format.Entity) (*History, error) {
	// This also returns the other nodes that began under the same Neo4j id.
	headersByNode, err := r.archive.HeadersOf(ctx, format.KindNode, []format.Entity{node})
	if err != nil {
		return nil, err
	}
	headers := slices.SortedFunc(slices.Values(headersByNode[node]), format.Header.Compare)
	history := &History{Entity: node, VersionCount: int64(len(headers))}

	shown := headers[max(0, len(headers)-r.limit):]
	history.Versions, err = r.versions(ctx, shown)
	if err != nil {
		return nil, err
	}
	history.DeletedBy, history.RestoredBy = deletedOrRestoredBy(history.Versions)

	if len(headers) > 0 {
		history.Disappearance, err = r.disappearanceOf(ctx, headers[len(headers)-1])
		if err != nil {
			return nil, err
		}
	}

	hasOwnID := len(headersByNode) == 1
	relationships, count, err := r.listRelationships(ctx, node, hasOwnID)
	if err != nil {
		return nil, err
	}
	history.RelationshipCount = count
	history.Relationships, err = r.describeRelationships(ctx, node, relationships)
	if err != nil {
		return nil, err
	}
	return history, nil
}

// versions reads the documents that belong to these headers of a node.
func (r *historyReader) versions(ctx context.Context, headers []format.Header) ([]Version, error) {
	documents, err := r.fetch(ctx, format.KindNode, headers)
	if err != nil {
		return nil, err
	}
	deletedBy, err := r.archive.Purged(ctx, headers)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(headers))
	for i, header := range headers {
		runKind, err := r.runKindOf(ctx, header)
		if err != nil {
			return nil, err
		}
		document := documents[header.Ref()]
		node, _ := document.Content.Node() // Damaged tells of a failure
		versions[i] = Version{
			Run:       header.Run,
			RunKind:   runKind,
			ID:        header.Source.ID,
			Time:      header.Time,
			Context:   header.Kind == format.KindContextNode,
			DeletedBy: deletedBy[header.Ref()],
			Damaged:   !document.intact,
			Node:      node,
		}
	}
	return versions, nil
}

// deletedOrRestoredBy goes through versions, oldest first, and returns the runs for a History's fields of these names.
func deletedOrRestoredBy(versions []Version) (deletedBy, restoredBy format.RunID) {
	for _, version := range versions {
		deletedBy = version.DeletedBy
		if deletedBy != 0 {
			restoredBy = 0
		} else if version.RunKind == Restoring {
			restoredBy = version.Run
		}
	}
	return deletedBy, restoredBy
}

func (r *historyReader) runKindOf(ctx context.Context, version format.Header) (RunKind, error) {
	if version.Source.Store == format.ImportedStore {
		return Importing, nil
	}
	if kind, known := r.runKinds[version.Run]; known {
		return kind, nil
	}
	report, err := runs.FindRun(ctx, r.archive, version.Run)
	if err != nil {
		return "", err
	}
	kind := Copying
	if report != nil && report.Restore != nil {
		kind = Restoring
	}
	r.runKinds[version.Run] = kind
	return kind, nil
}
