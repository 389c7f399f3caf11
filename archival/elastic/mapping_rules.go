package elastic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// longestKeyword is above the length of every header and of every kind of record.
const longestKeyword = 1024

// An unsafeOption is a part of a mapping that would harm an index of the archive.
type unsafeOption struct {
	path  []string // from the root of the mapping
	value gjson.Result
	harm  harm
	safe  any // what overrides it; nil if nothing does
}

func (o unsafeOption) String() string {
	return fmt.Sprintf("%s: %.200s, which %s", strings.Join(o.path, "."), o.value.Get("@ugly").Raw, o.harm.effect)
}

// rootRules name the options of a whole mapping that must have their safe value, if they have any.
var rootRules = []struct {
	path string
	safe any
	harm harm
}{
	{"_source.enabled", true, harmRebuilt},
	{"_source.mode", "stored", harmRebuilt},
	{"_source.includes", []string{}, harmRebuilt},
	{"_source.excludes", []string{}, harmRebuilt},
	{"_routing.required", false, harmRefused},
	{"_data_stream_timestamp.enabled", false, harmRefused},
	{"_field_names.enabled", true, harmFailing},
	{"enabled", true, harmNotFound},
	{"subobjects", true, harmCollides},
}

// unsafeRootOptions checks a mapping, less the definitions of its fields.
func unsafeRootOptions(mapping gjson.Result, fields object) []unsafeOption {
	var unsafe []unsafeOption
	for _, rule := range rootRules {
		value := mapping.Get(rule.path)
		if value.Exists() && !strings.EqualFold(fmt.Sprint(value.Value()), fmt.Sprint(rule.safe)) {
			path := strings.Split(rule.path, ".")
			unsafe = append(unsafe, unsafeOption{path: path, value: value, harm: rule.harm, safe: rule.safe})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// Searches see a runtime field in place of the mapped one of its name.
		if shadow := mapping.Get("runtime." + name); shadow.Exists() && isSearched(fields[name].(object)) {
			unsafe = append(unsafe, unsafeOption{path: []string{"runtime", name}, value: shadow, harm: harmNotFound})
		}
	}
	return unsafe
}

// unsafeFieldOptions checks the options that a mapping gives to our fields. Other fields stay empty, and do no harm.
func unsafeFieldOptions(mapping gjson.Result, fields object) []unsafeOption {
	var unsafe []unsafeOption
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		ours := fields[name].(object)
		for option, value := range mapping.Get("properties." + name).ForEach {
			if found, safe := judgeFieldOption(option.Str, value, ours, fields); found != (harm{}) {
				path := []string{"properties", name, option.Str}
				unsafe = append(unsafe, unsafeOption{path: path, value: value, harm: found, safe: safe})
			}
		}
	}
	return unsafe
}

// judgeFieldOption returns the harm that an option does to one of our fields, and the value that overrides it, if any.
func judgeFieldOption(option string, value gjson.Result, ours, fields object) (found harm, safe any) {
	isOurs := func(target gjson.Result) bool { return fields[target.Str] != nil }
	switch {
	case option == "copy_to" && slices.ContainsFunc(value.Array(), isOurs):
		return harmNotFound, nil
	case !isSearched(ours) || ours[option] != nil:
		return harm{}, nil
	case (option == "index" || option == "doc_values") && !value.Bool():
		return harmFailing, true
	case option == "ignore_above" && value.Int() < longestKeyword:
		return harmNotFound, longestKeyword
	case option == "normalizer" || option == "script":
		return harmNotFound, nil
	}
	return harm{}, nil
}

// isSearched reports whether any query uses a field that is mapped in this way.
func isSearched(field object) bool {
	return !maps.Equal(field, storedText) && !maps.Equal(field, storedJSON)
}

// collidingFields lists the fields of a template that the server would refuse to merge with ours.
func collidingFields(mapping gjson.Result, fields object, merge mergeStyle) []unsafeOption {
	// These options are valid for more than one type.
	common := []string{"type", "index", "doc_values", "store", "fields", "meta", "copy_to", "ignore_malformed"}
	isParticular := func(option gjson.Result) bool { return !slices.Contains(common, option.Str) }

	var colliding []unsafeOption
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		theirs := mapping.Get("properties." + name)
		theirType := cmp.Or(theirs.Get("type").Str, "object")
		ourType := fields[name].(object)["type"]
		if !theirs.Exists() || theirType == ourType {
			continue
		}
		keepsForeignOption := merge.keepsFieldOptions && slices.ContainsFunc(theirs.Get("@keys").Array(), isParticular)
		eitherIsObject := ourType == "object" || theirType == "object" || theirType == "nested"
		if keepsForeignOption || (merge.keepsObjects && eitherIsObject) {
			path := []string{"properties", name}
			colliding = append(colliding, unsafeOption{path: path, value: theirs, harm: harmCollides})
		}
	}
	return colliding
}

// withOption returns a copy of a mapping that has a value at a path. The mapping is not changed.
func withOption(mapping object, path []string, value any) object {
	if len(path) > 1 {
		inner, _ := mapping[path[0]].(object)
		value = withOption(inner, path[1:], value)
	}
	return with(mapping, object{path[0]: value})
}
