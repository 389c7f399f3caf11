package convert

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// converter collects coldgraph's settings in the order in which they are written.
type converter struct {
	settings  []*convertedSetting
	variables []string // that the user must set
}

type convertedSetting struct {
	key      string // such as "neo4j.url"
	value    any    // nil leaves the key empty
	comment  string
	from     string // the file or the flag, and the old key there
	original string
}

func (c *converter) find(key string) *convertedSetting {
	if i := slices.IndexFunc(c.settings, func(s *convertedSetting) bool { return s.key == key }); i >= 0 {
		return c.settings[i]
	}
	return nil
}

// set gives key a value unless it has one, and notes the outcome under the old key. Empty text sets nothing.
func (c *converter) set(file *agentFile, oldKey, key string, value any) {
	switch earlier := c.find(key); {
	case value == "" && earlier != nil:
		file.note(oldKey, "empty, which differs from %s, whose %s is used", earlier.from, key)
	case value == "":
		file.note(oldKey, "empty")
	case earlier == nil:
		c.settings = append(c.settings, &convertedSetting{key: key, value: value, from: file.name, original: oldKey})
		if reflect.TypeOf(value).Kind() == reflect.Slice {
			file.note(oldKey, "became %s", key)
		} else {
			file.note(oldKey, "became %s: %v", key, value)
		}
	case reflect.DeepEqual(earlier.value, value):
		file.note(oldKey, "agrees with %s", key)
	default:
		file.note(oldKey, "%v differs from %v in %s, which is used for %s", value, earlier.value, earlier.from, key)
	}
}

// setSecret names the variable that takes the place of a secret, and never reads the secret into the output.
func (c *converter) setSecret(file *agentFile, oldKey, key string) {
	if file.text(oldKey) == "" {
		file.note(oldKey, "empty")
		return
	}
	variable := config.Variable(key)
	file.note(oldKey, "a secret: set %s", variable)
	if c.find(key) == nil {
		c.settings = append(c.settings, &convertedSetting{key: key, comment: "set " + variable})
		c.variables = append(c.variables, variable)
	}
}

// render writes the settings as YAML, and refuses them as coldgraph would, but by their old names.
func (c *converter) render() ([]byte, error) {
	root := &yaml.Node{Kind: yaml.MappingNode, HeadComment: "Converted from the settings of the Insights agents. Other keys have their defaults."}
	for _, setting := range c.settings {
		node := root
		for name := range strings.SplitSeq(setting.key, ".") {
			node = yamlChild(node, name)
		}
		if setting.value == nil {
			*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		} else if err := node.Encode(setting.value); err != nil {
			return nil, fmt.Errorf("write %s: %w", setting.key, err)
		}
		if node.Kind == yaml.SequenceNode && node.Content[0].Kind != yaml.MappingNode {
			node.Style = yaml.FlowStyle
		}
		node.LineComment = setting.comment
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, fmt.Errorf("write the settings: %w", err)
	}
	_, err := config.Parse(text.Bytes(), nil)
	if fault, ok := errors.AsType[*usererror.Error](err); ok {
		key, _, _ := strings.Cut(fault.Setting, "[") // an item of a list is blamed on the list
		if setting := c.find(key); setting != nil {
			operation := fmt.Sprintf("%s: %s cannot become %s", setting.from, setting.original, key)
			return nil, &usererror.Error{Operation: operation, Cause: fault.Cause, Hint: fault.Hint}
		}
	}
	return text.Bytes(), err
}

// yamlChild returns the value of a mapping's key, and adds the key if it is missing.
func yamlChild(mapping *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[1]
		}
	}
	child := &yaml.Node{Kind: yaml.MappingNode}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, child)
	return child
}
