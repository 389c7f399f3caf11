package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// readYAML sets what the file names. The library only parses. The walk over its tree is here, because the library's
// own decoding neither names the key at fault nor keeps secrets out of its errors.
func (l *loader) readYAML(text []byte, root reflect.Value) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	alreadyRead := false
	for {
		document, err := nextDocument(decoder)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return l.syntaxFault(err, text)
		}
		content := document.Content[0]
		if isEmpty(content) {
			continue
		}
		if alreadyRead {
			return l.faultIn(document, "", "a second YAML document begins here", "remove the --- line")
		}
		if err := l.decode(content, root, ""); err != nil {
			return err
		}
		alreadyRead = true
	}
}

// nextDocument returns io.EOF after the last document.
func nextDocument(decoder *yaml.Decoder) (*yaml.Node, error) {
	var document yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	// Only decoding into a value refuses repeated keys and endless aliases.
	if err := document.Decode(new(any)); err != nil {
		return nil, err
	}
	return &document, nil
}

// decode sets target, which is the setting or the section with this key, from a node.
func (l *loader) decode(node *yaml.Node, target reflect.Value, key string) error {
	node = followAlias(node)
	if hasCustomTag(node) {
		return l.faultIn(node, key, "YAML reads a leading ! as a tag", "put the value in single quotes")
	}
	if isEmpty(node) {
		return nil
	}
	// A section or a list stays on the line of its key, and a single value is on its own.
	_, hasOrigin := l.origins[key]
	if !hasOrigin || node.Kind == yaml.ScalarNode {
		l.origins[key] = l.lineOf(node)
	}
	switch {
	case isScalar(target):
		return l.decodeScalar(node, target, key)
	case target.Kind() == reflect.Slice:
		return l.decodeList(node, target, key)
	case node.Kind != yaml.MappingNode:
		return l.faultIn(node, key, "keys with values are expected here",
			`write each as "key: value", with a space after the colon`)
	}
	l.decodeMapping(node, target, key)
	return nil
}

func (l *loader) decodeScalar(node *yaml.Node, target reflect.Value, key string) error {
	text := node.Value
	isText := node.Kind == yaml.ScalarNode
	if target.Type() == reflect.TypeFor[Ports]() {
		text, isText = flattenList(node)
	}
	if target.Type() == reflect.TypeFor[PodTemplate]() && node.Kind == yaml.MappingNode {
		text, isText = mappingAsText(node)
	}
	if !isText {
		return l.faultIn(node, key, "one value is expected here, not a list or keys",
			"if the brackets or the colon belong to it, put it in single quotes")
	}
	return faultAt(l.lineOf(node), key, setScalar(target, text))
}

// flattenList turns a value, or nested lists of them, into the text with commas that a variable would hold.
func flattenList(node *yaml.Node) (text string, ok bool) {
	if node.Kind != yaml.SequenceNode {
		return node.Value, node.Kind == yaml.ScalarNode
	}
	var items []string
	for _, child := range node.Content {
		item, ok := flattenList(followAlias(child))
		if !ok {
			return "", false
		}
		items = append(items, item)
	}
	return strings.Join(items, ","), true
}

// decodeList also takes one value in place of a list.
func (l *loader) decodeList(node *yaml.Node, target reflect.Value, key string) error {
	if node.Kind != yaml.SequenceNode && isPlain(node) && strings.Contains(node.Value, ",") {
		return l.faultIn(node, key, "a comma outside brackets is ambiguous",
			"write several values as [a, b], or put one value in quotes")
	}
	target.SetZero()
	for i, item := range itemsOf(node) {
		value := reflect.New(target.Type().Elem()).Elem()
		if err := l.decodeItem(followAlias(item), value, fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
		target.Set(reflect.Append(target, value))
	}
	return nil
}

func (l *loader) decodeItem(node *yaml.Node, target reflect.Value, key string) error {
	if isQuoted(node) && target.Kind() == reflect.String {
		target.SetString(node.Value) // not trimmed, since spaces count in a value under unless
		return nil
	}
	if isEmpty(node) {
		return l.faultIn(node, key, "the entry is empty", "fill it in or remove it; text such as null needs quotes")
	}
	return l.decode(node, target, key)
}

// decodeMapping fills a section or a map. After a fault under one key, it records that and goes on with the next.
func (l *loader) decodeMapping(node *yaml.Node, target reflect.Value, key string) {
	// Keys that are merged in with << come first, so that the mapping's own replace them. Of several merged
	// mappings, the first one wins.
	for pair := range slices.Chunk(node.Content, 2) {
		if isMergeKey(pair[0]) {
			for _, merged := range slices.Backward(itemsOf(pair[1])) {
				l.decodeMapping(followAlias(merged), target, key)
			}
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if isMergeKey(pair[0]) {
			continue
		}
		name := followAlias(pair[0])
		value := followAlias(pair[1])
		if target.Kind() == reflect.Map {
			l.record(l.decodeMapEntry(name, value, target, key))
		} else {
			l.record(l.decodeField(name, value, target, key))
		}
	}
}

func (l *loader) decodeMapEntry(name, value *yaml.Node, target reflect.Value, mapKey string) error {
	key := joinKey(mapKey, name.Value)
	l.origins[key] = l.lineOf(name)
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	entry := reflect.New(target.Type().Elem()).Elem()
	err := l.decode(value, entry, key)
	target.SetMapIndex(reflect.ValueOf(name.Value), entry)
	return err
}

// graphNameKeys are the keys of a rule that name something in the graph, where spaces count.
var graphNameKeys = []string{"label", "type", "time"}

func (l *loader) decodeField(name, value *yaml.Node, section reflect.Value, sectionKey string) error {
	index := slices.Index(keysOf(section.Type()), name.Value)
	if index < 0 {
		return l.unknownKey(name, section.Type(), sectionKey)
	}
	key := joinKey(sectionKey, name.Value)
	field := section.Field(index)
	if isSecret(field) && seemsCutShort(name, value) {
		return l.faultIn(name, key, "YAML would drop the part of this secret from the # or & on",
			`put it in single quotes, or begin a comment with "# "`)
	}
	inRule := section.Type() == reflect.TypeFor[Rule]()
	if inRule && slices.Contains(graphNameKeys, name.Value) && isQuoted(value) && value.Value != "" {
		field.SetString(value.Value)
		l.origins[key] = l.lineOf(name)
		return nil
	}
	if !isEmpty(value) {
		l.origins[key] = l.lineOf(name)
		if inRule && !isScalar(field) {
			field.SetZero() // the rule's own list or map replaces one that was merged in
		}
	}
	return l.decode(value, field, key)
}

func (l *loader) unknownKey(name *yaml.Node, section reflect.Type, sectionKey string) error {
	// What follows a colon or an equals sign was meant as the value, and may be a password.
	word := name.Value
	if end := strings.IndexAny(word, ":="); end >= 0 {
		word = word[:end]
	}
	return l.faultIn(name, sectionKey, fmt.Sprintf("unknown key %.60q", word), suggestKey(word, section))
}

func (l *loader) lineOf(node *yaml.Node) usererror.Origin {
	return usererror.Origin{File: l.file, Line: node.Line}
}

// faultIn blames a key, on the line of a node.
func (l *loader) faultIn(node *yaml.Node, key, cause, hint string) error {
	return faultAt(l.lineOf(node), key, usererror.New(cause, hint))
}
