package convert

import (
	"reflect"
	"slices"

	"github.com/coldgraph/coldgraph/config"
)

// A converter collects coldgraph's settings, in the order in which they are written.
type converter struct {
	settings        []*setting
	secretVariables []string // the environment variables that the user must set
}

// A setting is one key of the new coldgraph.yaml.
type setting struct {
	key     string // such as "neo4j.url"
	value   any    // nil leaves the key empty
	comment string
	from    string // the file or the flag that gave the value
	oldKey  string // the key in that file
}

// find returns the setting for a key, or nil.
func (c *converter) find(key string) *setting {
	i := slices.IndexFunc(c.settings, func(s *setting) bool { return s.key == key })
	if i < 0 {
		return nil
	}
	return c.settings[i]
}

// set gives key a value unless it has one, and notes the outcome under the old key. Empty text sets nothing.
func (c *converter) set(file *agentFile, oldKey, key string, value any) {
	earlier := c.find(key)
	switch {
	case value == "" && earlier != nil:
		file.note(oldKey, "empty, which differs from %s, whose %s is used", earlier.from, key)
	case value == "":
		file.note(oldKey, "empty")
	case earlier == nil:
		c.settings = append(c.settings, &setting{key: key, value: value, from: file.name, oldKey: oldKey})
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

// setText is set with the old key's text as it is.
func (c *converter) setText(file *agentFile, oldKey, key string) {
	c.set(file, oldKey, key, file.text(oldKey))
}

// setSecret leaves key empty, and names the variable that is to hold the secret. The secret never reaches the output.
func (c *converter) setSecret(file *agentFile, oldKey, key string) {
	if file.text(oldKey) == "" {
		file.note(oldKey, "empty")
		return
	}
	variable := config.Variable(key)
	file.note(oldKey, "a secret: set %s", variable)
	if c.find(key) == nil {
		c.settings = append(c.settings, &setting{key: key, comment: "set " + variable})
		c.secretVariables = append(c.secretVariables, variable)
	}
}
