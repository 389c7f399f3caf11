package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxContentBytes limits one entity's encoded content. Elasticsearch refuses requests over 100 MB.
const MaxContentBytes = 64 << 20

// propertiesMember separates the labels or the type from the properties.
const propertiesMember = `,"properties":`

// A Node is the content of a node. Its labels are in ascending byte order.
type Node struct {
	Labels     []string   `json:"labels"`
	Properties Properties `json:"properties"`
}

// A Relationship is the content of a relationship, without its ends.
type Relationship struct {
	Type       string     `json:"type"`
	Properties Properties `json:"properties"`
}

// Content is a Node or a Relationship in canonical form. It is the last two JSON members of its document, without
// braces:
//
//	"labels":["Order"],"properties":{"id":7}
//	"type":"PLACED","properties":{}
type Content string

// Content encodes the node, or says why it cannot be kept exactly.
func (n Node) Content() (Content, error) {
	b := make([]byte, 0, 2048)
	b = append(b, `"labels":`...)
	b, err := appendList(b, n.Labels, appendText)
	if err != nil {
		return "", fmt.Errorf("a label: %w", err)
	}
	return finishContent(b, n.Properties)
}

// Content encodes the relationship, or says why it cannot be kept exactly.
func (r Relationship) Content() (Content, error) {
	b := make([]byte, 0, 256)
	b = append(b, `"type":`...)
	b, err := appendText(b, r.Type)
	if err != nil {
		return "", fmt.Errorf("the type: %w", err)
	}
	return finishContent(b, r.Properties)
}

// finishContent appends the properties to the labels or the type in b, and checks the size of the whole.
func finishContent(b []byte, properties Properties) (Content, error) {
	b = append(b, propertiesMember...)
	b, err := properties.AppendJSON(b)
	if err != nil {
		return "", err
	}
	if len(b) > MaxContentBytes {
		return "", fmt.Errorf("its %d bytes are over the limit of %d MiB for one entity", len(b), MaxContentBytes>>20)
	}
	return Content(b), nil
}

// Node decodes a node's content.
func (c Content) Node() (Node, error) { return parseNode(c.members()) }

// Relationship decodes a relationship's content.
func (c Content) Relationship() (Relationship, error) { return parseRelationship(c.members()) }

// members returns the values of the content's two members. No label or type can contain the separator, because the
// quotes within a name are escaped.
func (c Content) members() (labelsOrType, properties gjson.Result) {
	firstMember, secondValue, _ := strings.Cut(string(c), propertiesMember)
	_, firstValue, _ := strings.Cut(firstMember, ":")
	return gjson.Parse(firstValue), gjson.Parse(secondValue)
}

func parseNode(storedLabels, storedProperties gjson.Result) (Node, error) {
	labels := make([]string, 0, 4)
	storedLabels.ForEach(func(_, label gjson.Result) bool {
		labels = append(labels, label.Str)
		return true
	})
	slices.Sort(labels)
	properties, err := parseProperties(storedProperties)
	return Node{Labels: labels, Properties: properties}, err
}

func parseRelationship(storedType, storedProperties gjson.Result) (Relationship, error) {
	properties, err := parseProperties(storedProperties)
	return Relationship{Type: storedType.Str, Properties: properties}, err
}
