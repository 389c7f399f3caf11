package config

import (
	"reflect"
	"strings"
)

// A setting's key is its path in the settings file, such as "neo4j.url" or "archive.rules[0].time".

// keysOf lists the keys of a section, in the order of its fields. Fields that are no settings must come last.
func keysOf(section reflect.Type) []string {
	var keys []string
	for field := range section.Fields() {
		if key := field.Tag.Get("yaml"); key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// joinKey returns the key of a name in a section. The top level is the section "".
func joinKey(section, name string) string {
	if section == "" {
		return name
	}
	return section + "." + name
}

// parentKey returns the key of the section or the list that holds a key.
func parentKey(key string) string {
	end := strings.LastIndexAny(key, ".[")
	if end < 0 {
		return ""
	}
	return key[:end]
}

// overlap reports whether two keys are the same, or one lies under the other.
func overlap(a, b string) bool {
	return a == b || isUnder(a, b) || isUnder(b, a)
}

func isUnder(key, parent string) bool {
	return strings.HasPrefix(key, parent+".") || strings.HasPrefix(key, parent+"[")
}
