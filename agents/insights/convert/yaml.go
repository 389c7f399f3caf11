package convert

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const headComment = "Converted from the settings of the Insights agents. Other keys have their defaults."

// render writes the settings so far as YAML, and reads that back as coldgraph would.
func (c *converter) render() ([]byte, *config.Config, error) {
	text, err := encodeSettings(c.settings)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := config.Parse(text, nil)
	if err != nil {
		return nil, nil, c.blameOldKey(err)
	}
	return text, parsed, nil
}

// blameOldKey makes the refusal of a setting name the old key that it came from, which the user can correct.
func (c *converter) blameOldKey(err error) error {
	refusal, isRefusal := errors.AsType[*usererror.Error](err)
	if !isRefusal {
		return err
	}
	key, _, _ := strings.Cut(refusal.Setting, "[") // an item of a list is blamed on the list
	refused := c.find(key)
	if refused == nil {
		return err
	}
	operation := fmt.Sprintf("%s: %s cannot become %s", refused.from, refused.oldKey, key)
	return &usererror.Error{Operation: operation, Cause: refusal.Cause, Hint: refusal.Hint}
}

func encodeSettings(settings []*setting) ([]byte, error) {
	root := &yaml.Node{Kind: yaml.MappingNode, HeadComment: headComment}
	for _, s := range settings {
		if err := addSetting(root, s); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encodeErr := encoder.Encode(root)
	closeErr := encoder.Close()
	if err := errors.Join(encodeErr, closeErr); err != nil {
		return nil, fmt.Errorf("write the settings: %w", err)
	}
	return text.Bytes(), nil
}

func addSetting(root *yaml.Node, s *setting) error {
	node := root
	for name := range strings.SplitSeq(s.key, ".") {
		node = ensureChild(node, name)
	}
	if s.value == nil {
		*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	} else if err := node.Encode(s.value); err != nil {
		return fmt.Errorf("write %s: %w", s.key, err)
	}
	isListOfValues := node.Kind == yaml.SequenceNode && node.Content[0].Kind != yaml.MappingNode
	if isListOfValues {
		node.Style = yaml.FlowStyle
	}
	node.LineComment = s.comment
	return nil
}

// ensureChild returns the value of a mapping's key, and adds the key if it is missing.
func ensureChild(mapping *yaml.Node, name string) *yaml.Node {
	for keyAndValue := range slices.Chunk(mapping.Content, 2) {
		if keyAndValue[0].Value == name {
			return keyAndValue[1]
		}
	}
	child := &yaml.Node{Kind: yaml.MappingNode}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, child)
	return child
}
