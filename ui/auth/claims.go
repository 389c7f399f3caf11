package auth

import (
	"slices"
	"strings"
)

// claims are what a provider says of a person, as decoded from JSON.
type claims map[string]any

// find returns the claim of this very name, or else the one at a path such as realm_access.roles. It may return nil.
func (c claims) find(name string) any {
	if value, found := c[name]; found {
		return value
	}
	first, rest, _ := strings.Cut(name, ".")
	if inner, isObject := c[first].(map[string]any); isObject {
		return claims(inner).find(rest)
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c.find(name).(string)
	return text
}

// texts returns a list of strings. Some providers send a list of one as a bare string.
func (c claims) texts(name string) []string {
	values, isList := c.find(name).([]any)
	if !isList {
		values = []any{c.find(name)}
	}
	var texts []string
	for _, value := range values {
		if text, isText := value.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// hasGroup ignores a leading slash, with which Keycloak writes a group's path.
func hasGroup(groups []string, wanted string) bool {
	return slices.ContainsFunc(groups, func(group string) bool {
		return strings.TrimPrefix(group, "/") == strings.TrimPrefix(wanted, "/")
	})
}
