package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// MaxFileSize is the length of the longest File.
const MaxFileSize = 1 << 20

// agentFile is one agent's settings, and what has become of each. Keys are paths, such as "mqConfig.host".
type agentFile struct {
	name   string
	values map[string]any
	fates  map[string][]string
	err    error // the first value that could not be converted
}

func readAgentFile(file File) (*agentFile, error) {
	f := &agentFile{name: usererror.Printable(file.Name), values: map[string]any{}, fates: map[string][]string{}}
	if len(file.Data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB; name an agent's config.json", f.name)
	}
	data := bytes.TrimPrefix(file.Data, []byte("\ufeff"))
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		// The library's message repeats a character of the input, which may belong to a password.
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
			return nil, fmt.Errorf("%s line %d: not valid JSON; check the commas and quotes there, remove comments, and save it as UTF-8", f.name, line)
		}
		return nil, fmt.Errorf("%s is not a JSON object of settings; name an agent's config.json", f.name)
	}
	for key, value := range object {
		// Below the second level lie templates, and the keys of es_indexes are data.
		if section, ok := value.(map[string]any); ok && key != "es_indexes" {
			for inner, value := range section {
				f.values[key+"."+inner] = value
			}
		} else {
			f.values[key] = value
		}
	}
	return f, nil
}

func (f *agentFile) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return f.values[key] != nil })
}

func (f *agentFile) fail(key, format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: %s: %s", f.name, key, fmt.Sprintf(format, args...))
	}
}

// note records what became of a key.
func (f *agentFile) note(key, format string, args ...any) {
	if fate := fmt.Sprintf(format, args...); !slices.Contains(f.fates[key], fate) {
		f.fates[key] = append(f.fates[key], fate)
	}
}

// noteAll gives one fate to each key that begins with one of the prefixes.
func (f *agentFile) noteAll(fate string, prefixes ...string) {
	for key := range f.values {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			f.note(key, "%s", fate)
		}
	}
}

// allNotes has a line for each key of the file. It shows no value of an unknown key, which may be a secret.
func (f *agentFile) allNotes() (notes []string) {
	f.noteAll("not supported; have Vault write each secret to a file, and name that in a _FILE variable", "vault.")
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		fate := strings.Join(f.fates[key], "; ")
		if fate == "" {
			fate = "not needed"
		}
		notes = append(notes, usererror.Printable(f.name+": "+key+": "+fate))
	}
	return notes
}

// text returns a text, number or switch as text, and "" for a key that is missing or null.
func (f *agentFile) text(key string) string { return f.textOf(key, f.values[key]) }

func (f *agentFile) textOf(key string, value any) string {
	switch v := value.(type) {
	case nil:
	case string:
		return strings.TrimSpace(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	default:
		f.fail(key, "one value is expected, not a list or an object; correct it")
	}
	return ""
}

// list takes a JSON list, or text with commas, and leaves out empty items.
func (f *agentFile) list(key string) (items []string) {
	values, ok := f.values[key].([]any)
	if !ok {
		values = []any{f.values[key]}
	}
	for _, value := range values {
		for item := range strings.SplitSeq(f.textOf(key, value), ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// integer takes a number or numeric text, and returns fallback for an empty one.
func (f *agentFile) integer(key string, fallback int) int {
	text := f.text(key)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		f.fail(key, "%.40q is not a whole number in range; correct it", text)
		return fallback
	}
	return int(n)
}

func (f *agentFile) isOn(key string) bool {
	text := f.text(key)
	on, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		f.fail(key, "%.40q is not a switch; write true or false", text)
	}
	return on
}
