package find

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A History is what became of one node.
type History struct {
	Entity format.Entity `json:"entity"`
	// DeletedBy is the run that deleted the node from the source, and RestoredBy the one that put it back. At most one
	// is set, for whichever happened last.
	DeletedBy         format.RunID   `json:"deleted_by,omitzero"`
	RestoredBy        format.RunID   `json:"restored_by,omitzero"`
	VersionCount      int64          `json:"version_count"`
	Versions          []Version      `json:"versions"` // the last ones, oldest first
	RelationshipCount int64          `json:"relationship_count"`
	Relationships     []Relationship `json:"relationships"`
}

// A RunKind says how a version came into the archive.
type RunKind string

// The kinds of run.
const (
	Copying   RunKind = "archive"
	Restoring RunKind = "restore"
	Importing RunKind = "import"
)

// A Version is one document of a node.
type Version struct {
	Run       format.RunID `json:"run"`
	RunKind   RunKind      `json:"run_kind"`
	ID        int64        `json:"id"` // in Neo4j, except after an import
	Time      time.Time    `json:"time,omitzero"`
	Context   bool         `json:"context"` // stored only as the far end of a relationship
	DeletedBy format.RunID `json:"deleted_by,omitzero"`
	Damaged   bool         `json:"damaged,omitempty"`
	format.Node
}

func (f *finder) history(ctx context.Context, entity format.Entity) (*History, error) {
	versions, err := f.archive.HeadersOf(ctx, format.KindDueNode, []format.Entity{entity})
	if err != nil {
		return nil, err
	}
	stamps := slices.SortedFunc(slices.Values(versions[entity]), format.Header.Compare)
	h := &History{Entity: entity, VersionCount: int64(len(stamps)), Versions: []Version{}}
	stamps = stamps[max(0, len(stamps)-f.Limit):]
	documents, err := f.fetch(ctx, format.KindDueNode, stamps)
	if err != nil {
		return nil, err
	}
	purged, err := f.archive.Purged(ctx, stamps)
	if err != nil {
		return nil, err
	}
	for _, stamp := range stamps {
		document := documents[stamp.Ref()]
		version := Version{Run: stamp.Run, ID: stamp.Source.ID, Time: stamp.Time, Context: stamp.Kind == format.KindContextNode, DeletedBy: purged[stamp.Ref()], Damaged: !document.intact}
		version.Node, _ = document.Content.Node()
		if version.RunKind, err = f.kindOf(ctx, stamp); err != nil {
			return nil, err
		}
		h.Versions = append(h.Versions, version)
		if h.DeletedBy = version.DeletedBy; h.DeletedBy != 0 {
			h.RestoredBy = 0
		} else if version.RunKind == Restoring {
			h.RestoredBy = stamp.Run
		}
	}
	return h, f.addLinks(ctx, h, len(versions) == 1)
}

func (f *finder) kindOf(ctx context.Context, version format.Header) (RunKind, error) {
	if version.Source.Store == format.ImportedStore {
		return Importing, nil
	}
	if kind, known := f.kinds[version.Run]; known {
		return kind, nil
	}
	report, err := runs.FindRun(ctx, f.archive, version.Run)
	if f.kinds[version.Run] = Copying; report != nil && report.Restore != nil {
		f.kinds[version.Run] = Restoring
	}
	return f.kinds[version.Run], err
}

// A fetched document may be damaged, and then has whatever content could be read.
type fetched struct {
	format.Document
	intact bool
}

// fetch returns the documents of these versions, and some others besides.
func (f *finder) fetch(ctx context.Context, kind format.Kind, stamps []format.Header) (map[format.Ref]fetched, error) {
	var ids, runs []int64
	for _, stamp := range stamps {
		ids, runs = append(ids, stamp.Source.ID), append(runs, int64(stamp.Run))
	}
	hits, err := f.archive.Documents(ctx, kind, elastic.And(elastic.Terms(elastic.ID, ids...), elastic.Terms(elastic.Run, runs...)))
	documents := make(map[format.Ref]fetched, len(hits))
	for _, hit := range hits {
		document, damage := hit.Document()
		documents[document.Ref()] = fetched{document, damage == nil}
	}
	return documents, err
}

// newest returns the last version of each of these entities that has one.
func (f *finder) newest(ctx context.Context, kind format.Kind, entities []format.Entity) (map[format.Entity]fetched, error) {
	versions, err := f.archive.HeadersOf(ctx, kind, entities)
	if err != nil {
		return nil, err
	}
	var stamps []format.Header
	for _, entity := range entities {
		if len(versions[entity]) > 0 {
			stamps = append(stamps, slices.MaxFunc(versions[entity], format.Header.Compare))
		}
	}
	documents, err := f.fetch(ctx, kind, stamps)
	newest := make(map[format.Entity]fetched, len(stamps))
	for _, stamp := range stamps {
		newest[stamp.Entity] = documents[stamp.Ref()]
	}
	return newest, err
}
