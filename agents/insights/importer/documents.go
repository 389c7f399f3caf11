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
	"github.com/coldgraph/coldgraph/archival/runs"
)

// The properties that the old archiver relies on, or adds.
const (
	uuidKey   = "uuid"
	timeKey   = "inSightsTime"
	labelsKey = "_label"
	typeKey   = "relationshipName"
	linkIDKey = "relationshipID"
)

// unknownID stands for a Neo4j id that a document does not give away.
const unknownID = -1

// A nodeName is all by which the old archive knows a node. Its uuid and its time are as stored, or nil.
type nodeName struct {
	id         int64
	uuid, time any
}

// place tells apart the nodes that have had one id, and those that share a uuid.
func (n nodeName) place() format.SourceID {
	if n.uuid == nil {
		return n.placeByTime()
	}
	return format.ImportedID(fmt.Sprintf("node %d %v", n.id, n.uuid))
}

func (n nodeName) placeByTime() format.SourceID {
	return format.ImportedID(fmt.Sprintf("node %d at %s", n.id, wholeText(n.time)))
}

// wholeText is a time as the old archiver puts it in an _id.
func wholeText(stored any) string {
	text := fmt.Sprint(stored)
	if f, isFloat := stored.(float64); isFloat {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	whole, _, _ := strings.Cut(text, ".")
	return whole
}

type oldNode struct {
	nodeName
	format.Node
	at     time.Time
	shelf  format.IndexKey
	place  format.SourceID
	origin string // the document, for messages
}

type oldLink struct {
	format.Relationship
	id     int64
	ends   [2]nodeName
	origin string
	bytes  int
}

func (l *oldLink) shelf() format.IndexKey {
	return format.IndexKey{Kind: format.KindRelationship, Name: l.Type}
}

func originOf(hit archival.RawDocument) string {
	return fmt.Sprintf("%s/_doc/%.100s", hit.Index, hit.ID)
}

func (im *importer) parseNode(hit archival.RawDocument) (*oldNode, error) {
	properties, err := parseProperties(hit.Source)
	if err != nil {
		return nil, err
	}
	labels, isText := take(&properties, labelsKey).(string)
	if !isText {
		return nil, errors.New("it has no _label")
	}
	node := &oldNode{nodeName: nodeName{unknownID, uuidOf(properties.Get(uuidKey)), properties.Get(timeKey)}, origin: originOf(hit)}
	node.Labels = slices.Compact(slices.Sorted(strings.FieldsFuncSeq(labels, func(r rune) bool { return r == '^' })))
	node.Properties, node.shelf = properties, format.IndexKey{Kind: format.KindDueNode, Name: shelfLabel(node.Labels, properties, hit.Index)}
	if node.at = im.timeOf(node.time); node.at.IsZero() {
		return nil, fmt.Errorf("its %s, %.60s, is no time", timeKey, cmp.Or(gjson.Get(hit.Source, timeKey).Raw, "null"))
	}
	digits, hasTime := strings.CutSuffix(hit.ID, wholeText(node.time))
	if id, err := strconv.ParseInt(digits, 10, 64); err == nil && hasTime {
		node.id = id
		node.place = node.nodeName.place()
	} else {
		node.place = format.ImportedID(fmt.Sprintf("document %s %v", hit.ID, node.uuid))
	}
	return node, nil
}

// timeOf is zero for what cannot be read.
func (im *importer) timeOf(stored any) time.Time {
	at, _, _ := im.times.Read(stored)
	return at
}

// uuidOf takes only what can identify a node.
func uuidOf(stored any) any {
	if _, isList := stored.([]any); isList || stored == "" {
		return nil
	}
	return stored
}

// shelfLabel files a node as a run would: under its toolName, or else as the old archive did.
func shelfLabel(labels []string, properties format.Properties, index string) string {
	if tool, isText := properties.Get("toolName").(string); isText && slices.Contains(labels, tool) {
		return tool
	}
	if len(labels) == 0 {
		return ""
	}
	return labels[max(0, slices.IndexFunc(labels, func(label string) bool { return strings.ToLower(label) == index }))]
}

func parseLink(hit archival.RawDocument) (*oldLink, error) {
	properties, err := parseProperties(hit.Source)
	if err != nil {
		return nil, err
	}
	link := &oldLink{origin: originOf(hit)}
	var isInteger bool
	link.Type, _ = take(&properties, typeKey).(string)
	if link.id, isInteger = take(&properties, linkIDKey).(int64); !isInteger || link.Type == "" {
		return nil, fmt.Errorf("it lacks its %s or its %s", typeKey, linkIDKey)
	}
	for i, side := range [...]string{"start", "end"} {
		end := nodeName{uuid: uuidOf(take(&properties, "_"+side)), time: take(&properties, "time_node_"+side)}
		if end.id, isInteger = take(&properties, side+"NodeID").(int64); !isInteger && end.uuid == nil {
			return nil, fmt.Errorf("it has neither _%s nor %[1]sNodeID", side)
		} else if !isInteger {
			end.id = unknownID
		}
		link.ends[i] = end
	}
	link.Properties = properties
	return link, nil
}

// place is the same for a relationship that was archived again after the time of an end changed.
func (l *oldLink) place() format.SourceID {
	return format.ImportedID(fmt.Sprintf("relationship %d %d %d %v %s", l.id, l.ends[0].place().ID, l.ends[1].place().ID, l.Properties.Get(uuidKey), l.Type))
}

// take removes a property, and returns its value or nil.
func take(properties *format.Properties, key string) any {
	value := properties.Get(key)
	*properties = slices.DeleteFunc(*properties, func(p format.Property) bool { return p.Key == key })
	return value
}

// parseProperties reads a flat document, without the archiver's flag. Null is how it writes no value.
func parseProperties(source string) (properties format.Properties, err error) {
	// A relationship may be held long after its page.
	gjson.Parse(strings.Clone(source)).ForEach(func(key, stored gjson.Result) bool {
		if stored.Type == gjson.Null || key.Str == runs.InsightsFlag {
			return true
		}
		var value any
		if value, err = parseValue(stored); err != nil {
			err = fmt.Errorf("its property %.60q: %w", key.Str, err)
		}
		properties = append(properties, format.Property{Key: key.Str, Value: value})
		return err == nil
	})
	properties.Sort()
	return properties, err
}

func parseValue(stored gjson.Result) (any, error) {
	if !stored.IsArray() {
		return parseScalar(stored)
	}
	list := []any{}
	for _, element := range stored.Array() {
		value, err := parseScalar(element)
		if err != nil {
			return nil, err
		}
		if len(list) > 0 && format.TypeOf(value) != format.TypeOf(list[0]) {
			return nil, fmt.Errorf("%.60s mixes types, which Neo4j cannot hold", stored.Raw)
		}
		list = append(list, value)
	}
	return list, nil
}

func parseScalar(stored gjson.Result) (value any, err error) {
	switch {
	case stored.Type == gjson.String:
		return stored.Str, nil
	case stored.IsBool():
		return stored.Bool(), nil
	case stored.Type == gjson.Number && strings.ContainsAny(stored.Raw, ".eE"):
		value, err = strconv.ParseFloat(stored.Raw, 64)
	default:
		value, err = strconv.ParseInt(stored.Raw, 10, 64)
	}
	if err != nil {
		return nil, fmt.Errorf("%.60s is no value that Neo4j can hold", stored.Raw)
	}
	return value, nil
}
