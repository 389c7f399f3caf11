package parquetexport

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// StoredSuffix turns the name of a column into that of the column with its stored spellings.
const StoredSuffix = "__stored"

// The nodes without a label are kept under the empty name, which Neo4j allows for no label.
const (
	noLabel       = ""
	noLabelFolder = "_NoLabel"
)

// maxSlugBytes keeps the name of a folder well within what file systems allow.
const maxSlugBytes = 100

// deviceName matches the names that Windows allows for no folder.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)

// folderNames returns the folder of each label, or of each type. A name stands for itself only if it means the same on
// every file system and in a glob.
func folderNames(names []string) map[string]string {
	isFit := func(name string) bool { return name == slug(name) && !deviceName.MatchString(name) }
	folders := distinctNames(names, []string{noLabelFolder}, isFit)
	folders[noLabel] = noLabelFolder
	return folders
}

// columnNames returns the column of each property. SQL can quote nearly any name, so few are changed.
func columnNames(keys, reserved []string) map[string]string {
	isFit := func(key string) bool {
		hasControl := strings.ContainsFunc(key, unicode.IsControl)
		return key != "" && !hasControl && !strings.HasSuffix(foldCase(key), StoredSuffix)
	}
	return distinctNames(keys, reserved, isFit)
}

// distinctNames gives each name one that differs from all others, and from the reserved ones, by more than case. A name
// that is unfit or that clashes becomes its slug and its hash, so that it is the same in other exports.
//
// Of two names that differ only by case, neither is kept. A reader that folds case would otherwise answer a question
// about the one with the data of the other.
func distinctNames(names, reserved []string, isFit func(string) bool) map[string]string {
	uses := map[string]int{}
	for _, name := range slices.Concat(names, reserved) {
		uses[foldCase(name)]++
	}
	given := make(map[string]string, len(names))
	for _, name := range names {
		if isFit(name) && uses[foldCase(name)] == 1 {
			given[name] = name
			continue
		}
		hash := sha256.Sum256([]byte(name))
		changed := fmt.Sprintf("%s_%x", slug(name), hash[:4])
		for uses[foldCase(changed)] > 0 {
			changed += "_"
		}
		uses[foldCase(changed)]++
		given[name] = changed
	}
	return given
}

// foldCase goes through upper case first, since some letters have two lower forms.
func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// slug keeps the letters and digits of the beginning of a name, and has an underscore for any other character.
func slug(name string) string {
	var kept strings.Builder
	for _, r := range name {
		if kept.Len() >= maxSlugBytes {
			break
		}
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = '_'
		}
		kept.WriteRune(r)
	}
	return kept.String()
}
