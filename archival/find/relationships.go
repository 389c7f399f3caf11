package find

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Relationship is the newest version of one of a node's relationships. Withdrawn ones are not listed.
type Relationship struct {
	Run       format.RunID `json:"run"`
	Outgoing  bool         `json:"outgoing"`
	DeletedBy format.RunID `json:"deleted_by,omitzero"`
	// MissedBy is the first run that found it deleted by the application.
	MissedBy format.RunID `json:"missed_by,omitzero"`
	Damaged  bool         `json:"damaged,omitempty"`
	format.Relationship
	Neighbour *Neighbour `json:"far_end"` // nil if the archive has lost it
}

// A Neighbour is the newest version of the node at the other end of a relationship.
type Neighbour struct {
	Entity format.Entity `json:"entity"`
	Time   time.Time     `json:"time,omitzero"`
	Key    []string      `json:"key,omitempty"` // the properties that identify it
	format.Node
}

// For a node with more than maxDegreeToCount relationships, the server's count is taken, to save reading them all.
const maxDegreeToCount = 2000

// errReadEnough ends the reading of a dense node's relationships.
var errReadEnough = errors.New("enough relationships were read")

// listRelationships returns a node's relationships, up to the limit, and counts them all.
//
// The archive finds relationships by the Neo4j id under which an end began. So the server's count is right only if no
// other node began under that id, which hasOwnID says. Otherwise all must be read in order to be counted.
func (r *historyReader) listRelationships(
	ctx context.Context, node format.Entity, hasOwnID bool,
) (shown []format.Entity, count int64, err error) {
	serverCount, err := r.archive.CountRelationshipsAt(ctx, node.ID)
	if err != nil {
		return nil, 0, err
	}
	useServerCount := hasOwnID && serverCount > maxDegreeToCount

	seen := seenRelationships{}
	err = r.archive.EachRelationshipAt(ctx, node.ID, func(page archival.Page) error {
		for i := range page.Len() {
			seen.add(documentAt(page, i).Document, node)
		}
		if useServerCount && len(seen.present()) >= r.limit {
			return errReadEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errReadEnough) {
		return nil, 0, err
	}

	relationships := seen.present()
	shown = relationships[:min(len(relationships), r.limit)]
	if useServerCount {
		return shown, serverCount, nil
	}
	return shown, int64(len(relationships)), nil
}

// seenRelationships has the newest version of each relationship that was read in the search for one node's.
type seenRelationships map[format.Entity]seenVersion

type seenVersion struct {
	run      format.RunID
	revision int64
	// isPresent is false if it ends only on another node with the same id, or was withdrawn. It is also false if it was
	// superseded, since the newer version is either seen too or ends elsewhere.
	isPresent bool
}

func (s seenRelationships) add(version format.Document, node format.Entity) {
	newest := s[version.Entity]
	if version.Compare(format.Header{Run: newest.run, Revision: newest.revision}) <= 0 {
		return
	}
	endsOnNode := version.Start.Entity == node || version.End.Entity == node
	s[version.Entity] = seenVersion{
		run:       version.Run,
		revision:  version.Revision,
		isPresent: endsOnNode && version.Ending.Stands(),
	}
}

// present returns, sorted, the relationships that the node has by their newest versions.
func (s seenRelationships) present() []format.Entity {
	var relationships []format.Entity
	for relationship, newest := range s {
		if newest.isPresent {
			relationships = append(relationships, relationship)
		}
	}
	slices.SortFunc(relationships, format.Entity.Compare)
	return relationships
}

// describeRelationships reads the newest version of these relationships of a node, and of the neighbour on each.
func (r *historyReader) describeRelationships(
	ctx context.Context, node format.Entity, relationships []format.Entity,
) ([]Relationship, error) {
	documents, err := r.fetchNewest(ctx, format.KindRelationship, relationships)
	if err != nil {
		return nil, err
	}
	headers := make([]format.Header, len(relationships))
	neighbours := make([]format.Entity, len(relationships))
	for i, relationship := range relationships {
		document := documents[relationship]
		headers[i] = document.Header
		neighbours[i] = otherEnd(document.Document, node)
	}
	neighbourDocuments, err := r.fetchNewest(ctx, format.KindNode, neighbours)
	if err != nil {
		return nil, err
	}
	deletedBy, err := r.archive.Purged(ctx, headers)
	if err != nil {
		return nil, err
	}

	described := make([]Relationship, len(relationships))
	for i, relationship := range relationships {
		document := documents[relationship]
		content, _ := document.Content.Relationship() // Damaged tells of a failure
		described[i] = Relationship{
			Run:          document.Run,
			Outgoing:     document.Start.Entity == node,
			DeletedBy:    deletedBy[document.Ref()],
			Damaged:      !document.intact,
			Relationship: content,
		}
		if document.Ending.IsHistory() {
			described[i].MissedBy = document.Ending.Run
		}
		if neighbour, exists := neighbourDocuments[neighbours[i]]; exists {
			described[i].Neighbour = r.describeNeighbour(neighbours[i], neighbour.Document)
		}
	}
	return described, nil
}

func otherEnd(relationship format.Document, node format.Entity) format.Entity {
	if relationship.Start.Entity == node {
		return relationship.End.Entity
	}
	return relationship.Start.Entity
}

func (r *historyReader) describeNeighbour(entity format.Entity, document format.Document) *Neighbour {
	node, _ := document.Content.Node() // a damaged neighbour is shown with what could be read
	neighbour := &Neighbour{Entity: entity, Time: document.Time, Node: node}
	if _, key := r.keys.Of(node); key != nil {
		neighbour.Key = key.Properties
	}
	return neighbour
}
