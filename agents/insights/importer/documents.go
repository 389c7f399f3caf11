package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// The properties that Insights gives its nodes.
const (
	uuidKey     = "uuid"
	timeKey     = "inSightsTime"
	toolNameKey = "toolName"
)

// The fields that the old archiver adds to a document. See takeEnd for those that describe a relationship's ends.
const (
	labelsKey         = "_label" // a node's labels, joined by labelSeparator
	typeKey           = "relationshipName"
	relationshipIDKey = "relationshipID"
)

const labelSeparator = '^'

// An oldNode is a node of the old archive, or a neighbour that it lacks.
type oldNode struct {
	format.Node
	id       int64 // in Neo4j, or unknownID
	sourceID format.SourceID
	time     time.Time
	indexKey format.IndexKey
	origin   string // where it comes from, for messages
}

// An oldRelationship is a relationship of the old archive.
type oldRelationship struct {
	format.Relationship
	id     int64 // in Neo4j
	start  nodeRef
	end    nodeRef
	origin string // where it comes from, for messages
	bytes  int    // the size of its document
}

func (r *oldRelationship) indexKey() format.IndexKey {
	return format.IndexKey{Kind: format.KindRelationship, Name: r.Type}
}

func (im *importer) parseNode(document archival.RawDocument) (*oldNode, error) {
	properties, err := parseProperties(document.Source)
	if err != nil {
		return nil, err
	}
	joinedLabels, isText := takeProperty(&properties, labelsKey).(string)
	if !isText {
		return nil, errors.New("it has no _label")
	}
	labels := splitLabels(joinedLabels)

	ref := nodeRef{id: unknownID, uuid: usableUUID(properties.Get(uuidKey)), time: properties.Get(timeKey)}
	at := im.parseTime(ref.time)
	if at.IsZero() {
		stored := cmp.Or(gjson.Get(document.Source, timeKey).Raw, "null")
		return nil, fmt.Errorf("its %s, %.60s, is no time", timeKey, stored)
	}

	var sourceID format.SourceID
	if id, found := neo4jIDIn(document.ID, ref.time); found {
		ref.id = id
		sourceID = ref.sourceID()
	} else {
		sourceID = sourceIDOfOddDocument(document.ID, ref.uuid)
	}
	return &oldNode{
		Node:     format.Node{Labels: labels, Properties: properties},
		id:       ref.id,
		sourceID: sourceID,
		time:     at,
		indexKey: format.IndexKey{Kind: format.KindNode, Name: indexLabel(labels, properties, document.Index)},
		origin:   document.Path(),
	}, nil
}

// splitLabels returns the labels sorted, and each once.
func splitLabels(joined string) []string {
	labels := strings.FieldsFuncSeq(joined, func(r rune) bool { return r == labelSeparator })
	return slices.Compact(slices.Sorted(labels))
}

// neo4jIDIn reads a node's _id, which is its Neo4j id and its time with nothing between them.
func neo4jIDIn(documentID string, storedTime any) (id int64, found bool) {
	digits, endsInTime := strings.CutSuffix(documentID, timeInDocumentID(storedTime))
	id, err := strconv.ParseInt(digits, 10, 64)
	return id, endsInTime && err == nil
}

// parseTime returns the zero time for a value that cannot be read.
func (im *importer) parseTime(stored any) time.Time {
	at, _, _ := im.times.Read(stored)
	return at
}

// usableUUID returns nil for a value that cannot identify a node.
func usableUUID(stored any) any {
	if _, isList := stored.([]any); isList || stored == "" {
		return nil
	}
	return stored
}

// indexLabel chooses the label whose index gets a node. As in a run, that is its toolName if it has that label.
// Otherwise it is the label after which the old index is named, or else the first.
func indexLabel(labels []string, properties format.Properties, oldIndexName string) string {
	if tool, isText := properties.Get(toolNameKey).(string); isText && slices.Contains(labels, tool) {
		return tool
	}
	for _, label := range labels {
		if strings.ToLower(label) == oldIndexName {
			return label
		}
	}
	if len(labels) == 0 {
		return ""
	}
	return labels[0]
}

func parseRelationship(document archival.RawDocument) (*oldRelationship, error) {
	properties, err := parseProperties(document.Source)
	if err != nil {
		return nil, err
	}
	typeName, _ := takeProperty(&properties, typeKey).(string)
	id, hasID := takeProperty(&properties, relationshipIDKey).(int64)
	if typeName == "" || !hasID {
		return nil, fmt.Errorf("it lacks its %s or its %s", typeKey, relationshipIDKey)
	}
	start, err := takeEnd(&properties, "start")
	if err != nil {
		return nil, err
	}
	end, err := takeEnd(&properties, "end")
	if err != nil {
		return nil, err
	}
	return &oldRelationship{
		Relationship: format.Relationship{Type: typeName, Properties: properties},
		id:           id,
		start:        start,
		end:          end,
		origin:       document.Path(),
		bytes:        len(document.Source),
	}, nil
}

// takeEnd removes the fields that describe the node at one side of a relationship, which is "start" or "end".
func takeEnd(properties *format.Properties, side string) (nodeRef, error) {
	uuid := usableUUID(takeProperty(properties, "_"+side))
	storedTime := takeProperty(properties, "time_node_"+side)
	id, hasID := takeProperty(properties, side+"NodeID").(int64)
	if !hasID && uuid == nil {
		return nodeRef{}, fmt.Errorf("it has neither _%s nor %[1]sNodeID", side)
	}
	if !hasID {
		id = unknownID
	}
	return nodeRef{id: id, uuid: uuid, time: storedTime}, nil
}
