package subject

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// The names by which errors blame the two parts of a request.
const (
	FieldSubject = "subject"
	FieldAlong   = "along"
)

const (
	maxKeys     = 100
	maxKeyBytes = 4000
	// MaxProperties is the most properties by which a node may be named.
	MaxProperties = 8
)

// A Key names a node by a label and the values of some properties.
type Key struct {
	Label string
	// values has the typed text by property. It is personal data, so nothing outside this package can store it.
	values map[string]string
}

// String gives the label and the properties without their values, as in "Invoice:number=…,year=…".
func (k Key) String() string {
	return usererror.Printable(fmt.Sprintf("%.60s:%.120s=…", k.Label, strings.Join(k.properties(), "=…,")))
}

func (k Key) properties() []string { return slices.Sorted(maps.Keys(k.values)) }

const (
	backticked   = "`(?:[^`]|``)+`"
	propertyName = backticked + `|[\pL\pN_]+`
)

var (
	labelPattern         = regexp.MustCompile(`^(` + backticked + "|[^`:=]+):")
	firstPropertyPattern = regexp.MustCompile(`^(` + backticked + "|[^`=]+)=")
	// nextPropertyPattern is narrow, so that most commas in a value need no quotes.
	nextPropertyPattern = regexp.MustCompile(`,(` + propertyName + `)=`)
	quotedValuePattern  = regexp.MustCompile(`^("(?:[^"]|"")*")(?:$|,(?:` + propertyName + `)=)`)
)

// ParseKeys reads texts of the form Label:property=value[,property=value…]. A name may be in backticks, and a value in
// double quotes. Its errors blame FieldSubject.
func ParseKeys(texts []string) ([]Key, error) {
	if len(texts) > maxKeys {
		cause := fmt.Sprintf("%d subjects are over the limit of %d", len(texts), maxKeys)
		return nil, usererror.Invalid(FieldSubject, cause, "ask for them in several parts")
	}
	var keys []Key
	for i, text := range texts {
		key, problem := parseKey(text)
		if problem != "" {
			cause := nameAmong(i, len(texts)) + " " + problem
			const hint = "write it as in Customer:email=ann@example.com or Invoice:year=2020,number=17"
			return nil, usererror.Invalid(FieldSubject, cause, hint)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// nameAmong says which of a request's subjects is meant, since its text must not be repeated.
func nameAmong(index, count int) string {
	if count == 1 {
		return "the subject"
	}
	return fmt.Sprintf("subject %d", index+1)
}

// parseKey returns the key, or else what is wrong with the text, as the rest of a sentence.
func parseKey(text string) (key Key, problem string) {
	if len(text) > maxKeyBytes {
		return Key{}, fmt.Sprintf("is over the limit of %d bytes", maxKeyBytes)
	}
	label := labelPattern.FindStringSubmatch(text)
	if label == nil || !utf8.ValidString(text) {
		return Key{}, "is not Label:key=value"
	}
	key = Key{Label: unquote(label[1], "`"), values: map[string]string{}}

	rest := text[len(label[0]):]
	for {
		property := firstPropertyPattern.FindStringSubmatch(rest)
		if property == nil {
			return Key{}, "is not Label:key=value"
		}
		name := unquote(property[1], "`")
		var written string
		written, rest = cutValue(rest[len(property[0]):])
		_, isRepeated := key.values[name]
		switch {
		case written == "":
			return Key{}, "lacks a value"
		case isRepeated:
			return Key{}, "has a property twice"
		case len(key.values) == MaxProperties:
			return Key{}, fmt.Sprintf("has more than %d properties", MaxProperties)
		}
		key.values[name] = unquote(written, `"`)
		if rest == "" {
			return key, ""
		}
	}
}

// cutValue returns the value with which a text begins, as it is written, and what follows the comma after it.
func cutValue(text string) (written, rest string) {
	end := len(text)
	if quoted := quotedValuePattern.FindStringSubmatch(text); quoted != nil {
		end = len(quoted[1])
	} else if next := nextPropertyPattern.FindStringIndex(text); next != nil {
		end = next[0]
	}
	return text[:end], strings.TrimPrefix(text[end:], ",")
}

// unquote takes a text out of its quotes, if it is in them. Within them, two stand for one.
func unquote(text, quote string) string {
	if len(text) < 2 || !strings.HasPrefix(text, quote) || !strings.HasSuffix(text, quote) {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}
