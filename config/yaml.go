package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// readYAML sets what the file names. The library parses; the walk over its tree is here, because
// the library's own decoding neither names the key at fault nor keeps secrets out of its errors.
func (l *loader) readYAML(text []byte, c *Config) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for read := false; ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = document.Decode(new(any)) // refuses repeated keys and endless aliases
		}
		switch {
		case err != nil:
			return l.syntaxError(err, text)
		case isEmpty(document.Content[0]):
			continue
		case read:
			return &usererror.Error{Invalid: true, Origin: usererror.Origin{File: l.file, Line: document.Line}, Cause: "a second YAML document begins here", Hint: "remove the --- line"}
		}
		if err := l.decode(document.Content[0], reflect.ValueOf(c).Elem(), ""); err != nil {
			return err
		}
		read = true
	}
}

var (
	syntaxErrorPattern = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	// misplacedPattern finds the errors for which the library names any line but the first.
	misplacedPattern = regexp.MustCompile(`^(found|did not find|could not find) |in this context`)
	// quotedInputPattern finds what the library repeats from a value, which may be a password.
	quotedInputPattern = regexp.MustCompile("(anchor) '.*'|(decode) .*|(map key): .*")
)

func (l *loader) syntaxError(err error, text []byte) *usererror.Error {
	fault := &usererror.Error{Invalid: true, Origin: usererror.Origin{File: l.file}, Cause: "not valid YAML",
		Hint: "indent with spaces, use no tab or no-break space, save as UTF-8, and put single quotes around a value that begins with a sign such as * or @, or holds \": \""}
	if match := syntaxErrorPattern.FindStringSubmatch(err.Error()); match != nil {
		fault.Origin.Line, _ = strconv.Atoi(match[1]) // 0 when the library names none
		fault.Cause += ": " + quotedInputPattern.ReplaceAllString(match[2], "$1$2$3")
		if fault.Origin.Line == 0 && misplacedPattern.MatchString(match[2]) {
			fault.Origin.Line = 1
		}
	}
	if _, rest, found := strings.Cut(err.Error(), "unknown anchor '"); found { // an error without a line
		before, _, _ := bytes.Cut(text, []byte("*"+strings.TrimSuffix(rest, "' referenced")))
		fault.Origin.Line = 1 + bytes.Count(before, []byte("\n"))
	}
	if strings.Contains(fault.Cause, "already defined") {
		fault.Hint = "keep one of the two"
	}
	return fault
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.ShortTag() == "!!null" || strings.TrimSpace(node.Value) == "")
}

func isQuoted(node *yaml.Node) bool {
	return node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

func (l *loader) errorIn(node *yaml.Node, key, cause, mend string) *usererror.Error {
	return &usererror.Error{Invalid: true, Origin: usererror.Origin{File: l.file, Line: node.Line}, Setting: key, Cause: cause, Hint: mend}
}

func (l *loader) decode(node *yaml.Node, target reflect.Value, key string) error {
	node = resolve(node)
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		return l.errorIn(node, key, "YAML reads a leading ! as a tag", "put the value in single quotes")
	}
	if isEmpty(node) {
		return nil
	}
	if _, set := l.origins[key]; !set || node.Kind == yaml.ScalarNode {
		l.origins[key] = origin{line: node.Line}
	}
	switch {
	case isScalar(target):
		return l.decodeScalar(node, target, key)
	case target.Kind() == reflect.Slice:
		return l.decodeList(node, target, key)
	case node.Kind != yaml.MappingNode:
		return l.errorIn(node, key, "keys with values are expected here", `write each as "key: value", with a space after the colon`)
	}
	return l.decodeMapping(node, target, key)
}

func (l *loader) decodeScalar(node *yaml.Node, target reflect.Value, key string) error {
	text, ok := node.Value, node.Kind == yaml.ScalarNode
	if target.Type() == reflect.TypeFor[Ports]() {
		text, ok = portsText(node)
	}
	if !ok {
		return l.errorIn(node, key, "one value is expected here, not a list or keys", "if the brackets or the colon belong to it, put it in single quotes")
	}
	if err := setScalar(target, text); err != nil {
		return l.errorIn(node, key, err.Error(), "")
	}
	return nil
}

// portsText flattens a list of ports, or of pairs, to the text that a variable would hold.
func portsText(node *yaml.Node) (string, bool) {
	if node.Kind != yaml.SequenceNode {
		return node.Value, node.Kind == yaml.ScalarNode
	}
	items := make([]string, len(node.Content))
	for i, item := range node.Content {
		var ok bool
		if items[i], ok = portsText(resolve(item)); !ok {
			return "", false
		}
	}
	return strings.Join(items, ","), true
}

// decodeList also takes one value in place of a list.
func (l *loader) decodeList(node *yaml.Node, target reflect.Value, key string) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	} else if node.Style == 0 && strings.Contains(node.Value, ",") {
		return l.errorIn(node, key, "a comma outside brackets is ambiguous", "write several values as [a, b], or put one value in quotes")
	}
	target.SetZero()
	for i, item := range items {
		itemKey := fmt.Sprintf("%s[%d]", key, i)
		value := reflect.New(target.Type().Elem()).Elem()
		item = resolve(item)
		if isQuoted(item) && value.Kind() == reflect.String {
			value.SetString(item.Value) // spaces count in a value under unless
		} else if isEmpty(item) {
			return l.errorIn(item, itemKey, "the entry is empty", "fill it in or remove it; text such as null needs quotes")
		} else if err := l.decode(item, value, itemKey); err != nil {
			return err
		}
		target.Set(reflect.Append(target, value))
	}
	return nil
}

// decodeMapping fills a section or a map. Keys merged in with << come first, so that the mapping's own win.
// It notes a fault under one key, and goes on with the next.
func (l *loader) decodeMapping(node *yaml.Node, target reflect.Value, key string) error {
	var own [][]*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].ShortTag() != "!!merge" {
			own = append(own, pair)
			continue
		}
		merged := []*yaml.Node{pair[1]}
		if pair[1].Kind == yaml.SequenceNode {
			merged = pair[1].Content
		}
		for _, other := range slices.Backward(merged) {
			if err := l.decodeMapping(resolve(other), target, key); err != nil {
				return err
			}
		}
	}
	decodePair := l.decodeField
	if target.Kind() == reflect.Map {
		decodePair = l.decodeEntry
	}
	for _, pair := range own {
		l.note(decodePair(resolve(pair[0]), resolve(pair[1]), target, key))
	}
	return nil
}

func (l *loader) decodeEntry(name, value *yaml.Node, target reflect.Value, section string) error {
	key := joinKey(section, name.Value)
	l.origins[key] = origin{line: name.Line}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	entry := reflect.New(target.Type().Elem()).Elem()
	err := l.decode(value, entry, key)
	target.SetMapIndex(reflect.ValueOf(name.Value), entry)
	return err
}

// graphNames are the keys of a rule that name something in the graph, where spaces count.
var graphNames = []string{"label", "type", "time"}

func (l *loader) decodeField(name, value *yaml.Node, target reflect.Value, section string) error {
	index := slices.Index(fieldsOf(target.Type()), name.Value)
	if index < 0 {
		// What follows a colon is a value that lacks its space, and may be a password.
		word, _, _ := strings.Cut(strings.ReplaceAll(name.Value, "=", ":"), ":")
		return l.errorIn(name, section, fmt.Sprintf("unknown key %.60q", word), suggestKey(word, target.Type()))
	}
	key, field := joinKey(section, name.Value), target.Field(index)
	if isSecret(field) && swallowedByYAML(name, value) {
		return l.errorIn(name, key, "YAML would drop the part of this secret from the # or & on", "put it in single quotes, or begin a comment with \"# \"")
	}
	if !isEmpty(value) {
		if !isScalar(field) && target.Type() == reflect.TypeFor[Rule]() {
			field.SetZero() // the rule's own value replaces one merged in
		}
		l.origins[key] = origin{line: name.Line}
	}
	if target.Type() == reflect.TypeFor[Rule]() && slices.Contains(graphNames, name.Value) && isQuoted(value) && value.Value != "" {
		field.SetString(value.Value)
		l.origins[key] = origin{line: name.Line}
		return nil
	}
	return l.decode(value, field, key)
}

// swallowedByYAML reports whether part of an unquoted value seems to have become a comment or an anchor.
func swallowedByYAML(name, value *yaml.Node) bool {
	comment := strings.TrimLeft(name.LineComment+value.LineComment, "#")
	return value.Style == 0 && (comment != "" && comment[0] != ' ' || value.Anchor != "" && value.Value == "")
}

func suggestKey(word string, section reflect.Type) string {
	keys := fieldsOf(section)
	if slices.Contains(keys, word) {
		return fmt.Sprintf(`write it as "%s: value", with a space after the colon`, word)
	}
	if nearest, ok := Nearest(word, keys); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if homes := homesOf(word, reflect.TypeFor[Config](), ""); homes != nil {
		return "check its indentation: it belongs " + strings.Join(homes, " or ")
	}
	return "the keys here are " + strings.Join(keys, ", ")
}

// homesOf lists the sections, from this one down, that have the key name.
func homesOf(name string, section reflect.Type, key string) (homes []string) {
	if section.Kind() == reflect.Slice {
		section = section.Elem()
	}
	if section.Kind() != reflect.Struct || isScalar(reflect.New(section).Elem()) {
		return nil
	}
	for i, field := range fieldsOf(section) {
		if field == name && key == "" {
			homes = append(homes, "at the top level")
		} else if field == name {
			homes = append(homes, "under "+key)
		}
		homes = append(homes, homesOf(name, section.Field(i).Type, joinKey(key, field))...)
	}
	return homes
}
