package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const byteOrderMark = "\ufeff"

// An agentFile is one old agent's settings, and what has become of each. Keys are paths, such as "mqConfig.host".
//
// The methods that read a value return no error. They record the first one in err, and return a harmless value.
type agentFile struct {
	name   string
	values map[string]any
	notes  map[string][]string // by key
	err    error
}

func readAgentFile(file File) (*agentFile, error) {
	name := usererror.Printable(file.Name)
	if len(file.Data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB; name an agent's config.json", name)
	}
	data := bytes.TrimPrefix(file.Data, []byte(byteOrderMark))
	var object map[string]any
	err := json.Unmarshal(data, &object)
	// The library's message is not shown. It repeats a character of the input, which may belong to a password.
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s line %d: not valid JSON; "+
			"check the commas and quotes there, remove comments, and save it as UTF-8", name, line)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSON object of settings; name an agent's config.json", name)
	}
	return &agentFile{name: name, values: flatten(object), notes: map[string][]string{}}, nil
}

// flatten gives the members of each section keys of the form "section.member". It goes no deeper, since only templates
// lie there. It leaves es_indexes whole, whose keys are names of indices.
func flatten(object map[string]any) map[string]any {
	values := map[string]any{}
	for key, value := range object {
		section, isSection := value.(map[string]any)
		if !isSection || key == "es_indexes" {
			values[key] = value
			continue
		}
		for member, memberValue := range section {
			values[key+"."+member] = memberValue
		}
	}
	return values
}

func (f *agentFile) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return f.values[key] != nil })
}

// fail records that a key's value cannot be converted, unless an earlier one could not.
func (f *agentFile) fail(key, format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: %s: %s", f.name, key, fmt.Sprintf(format, args...))
	}
}

// note records what became of a key.
func (f *agentFile) note(key, format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if !slices.Contains(f.notes[key], note) {
		f.notes[key] = append(f.notes[key], note)
	}
}

// noteAll gives the same note to each key that begins with one of the prefixes.
func (f *agentFile) noteAll(note string, prefixes ...string) {
	for key := range f.values {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			f.note(key, "%s", note)
		}
	}
}

// allNotes returns a line for each key of the file. It shows no value of an unknown key, which may be a secret.
func (f *agentFile) allNotes() []string {
	f.noteAll("not supported; have Vault write each secret to a file, and name that in a _FILE variable", "vault.")
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		note := strings.Join(f.notes[key], "; ")
		if note == "" {
			note = "not needed"
		}
		lines = append(lines, usererror.Printable(f.name+": "+key+": "+note))
	}
	return lines
}

// text returns a text, a number or a boolean as text, and "" for a key that is missing or null.
func (f *agentFile) text(key string) string { return f.asText(key, f.values[key]) }

// asText is text for a value that is found under the key, such as an item of a list.
func (f *agentFile) asText(key string, value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return strings.TrimSpace(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	}
	f.fail(key, "one value is expected, not a list or an object; correct it")
	return ""
}

// list takes a JSON list, or text with commas, and leaves out empty items.
func (f *agentFile) list(key string) []string {
	values, isList := f.values[key].([]any)
	if !isList {
		values = []any{f.values[key]}
	}
	var items []string
	for _, value := range values {
		for padded := range strings.SplitSeq(f.asText(key, value), ",") {
			if item := strings.TrimSpace(padded); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// integer takes a number or numeric text, and returns fallback for an empty value.
func (f *agentFile) integer(key string, fallback int) int {
	text := f.text(key)
	if text == "" {
		return fallback
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		f.fail(key, "%.40q is not a whole number in range; correct it", text)
		return fallback
	}
	return int(number)
}

// isOn takes what strconv.ParseBool does, and returns false for an empty value.
func (f *agentFile) isOn(key string) bool {
	text := f.text(key)
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		f.fail(key, "%.40q is not a switch; write true or false", text)
	}
	return on
}

// address joins the host that hostKey gave with the port under portKey. It refuses a host with a login, because the
// address is shown in the notes.
func (f *agentFile) address(hostKey, host, portKey string, defaultPort int) string {
	if strings.ContainsAny(host, "@/") {
		f.fail(hostKey, "this is not a host; write its name or address alone")
	}
	return net.JoinHostPort(host, strconv.Itoa(f.integer(portKey, defaultPort)))
}
