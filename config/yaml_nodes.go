package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// itemsOf returns the items of a list. Any other node counts as a list of one.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// isEmpty reports whether a node is null or blank text.
func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.ShortTag() == "!!null" || strings.TrimSpace(node.Value) == "")
}

// isPlain reports whether a node is written without quotes, brackets, a tag or a block indicator.
func isPlain(node *yaml.Node) bool { return node.Style == 0 }

func isQuoted(node *yaml.Node) bool {
	return node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

func isMergeKey(node *yaml.Node) bool { return node.ShortTag() == "!!merge" }

// hasCustomTag reports whether a node has a tag that is not YAML's own. It is most likely a value that begins with !.
func hasCustomTag(node *yaml.Node) bool {
	return node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!")
}

// seemsCutShort reports whether part of an unquoted value seems to have become a comment, as in "a #b", or an anchor,
// as in "&b". A comment that is meant as one has a space after the #.
func seemsCutShort(name, value *yaml.Node) bool {
	comment := strings.TrimLeft(name.LineComment+value.LineComment, "#")
	becameComment := comment != "" && comment[0] != ' '
	becameAnchor := value.Anchor != "" && value.Value == ""
	return isPlain(value) && (becameComment || becameAnchor)
}

// mappingAsText turns keys with values back into YAML, with their aliases resolved.
func mappingAsText(node *yaml.Node) (text string, ok bool) {
	var value any
	if err := node.Decode(&value); err != nil {
		return "", false
	}
	encoded, err := yaml.Marshal(value)
	return string(encoded), err == nil
}
