package importer

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// The texts that this file hashes into source ids are part of the stored format. If one changed, a repeated import
// would store everything a second time.

// unknownID stands for a Neo4j id that an old document does not reveal.
const unknownID = -1

// A nodeRef is all by which the old archive knows a node. A node's document and a relationship's ends each give one.
type nodeRef struct {
	id   int64 // in Neo4j, or unknownID
	uuid any   // as stored, or nil
	time any   // as stored, or nil
}

// sourceID tells apart the nodes that have had the same Neo4j id, and those that share a uuid.
func (n nodeRef) sourceID() format.SourceID {
	if n.uuid == nil {
		return n.sourceIDWithoutUUID()
	}
	return format.ImportedID(fmt.Sprintf("node %d %v", n.id, n.uuid))
}

// sourceIDWithoutUUID is the source id that the node has if it was archived without a uuid.
func (n nodeRef) sourceIDWithoutUUID() format.SourceID {
	return format.ImportedID(fmt.Sprintf("node %d at %s", n.id, timeInDocumentID(n.time)))
}

// sourceIDOfOddDocument is the source id of a node whose _id does not reveal its Neo4j id.
func sourceIDOfOddDocument(documentID string, uuid any) format.SourceID {
	return format.ImportedID(fmt.Sprintf("document %s %v", documentID, uuid))
}

// sourceID stays the same for a relationship that was archived again after the time of an end changed.
func (r *oldRelationship) sourceID() format.SourceID {
	return format.ImportedID(fmt.Sprintf("relationship %d %d %d %v %s",
		r.id, r.start.sourceID().ID, r.end.sourceID().ID, r.Properties.Get(uuidKey), r.Type))
}

// timeInDocumentID writes a stored time as the old archiver does in a node's _id: without its fraction.
func timeInDocumentID(stored any) string {
	text := fmt.Sprint(stored)
	if float, isFloat := stored.(float64); isFloat {
		text = strconv.FormatFloat(float, 'f', -1, 64)
	}
	whole, _, _ := strings.Cut(text, ".")
	return whole
}
