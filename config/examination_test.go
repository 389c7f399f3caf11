package config

import (
	"slices"
	"strings"
	"testing"
)

func TestExamineGoesOnAfterAFault(t *testing.T) {
	sections := []string{"timezone", "neo4j", "elasticsearch", "archive.rules[0]", "archive.rules[1]", "archive.keys", "snapshots"}
	for _, c := range []struct {
		text, variable string
		faults         int
		unsound        string
	}{
		{"neo4j: {user: a}", "", 0, ""},
		{"neo4j: {ulr: x}\nelasticsearch: {shards: 0}\narchive: {batch_size: many}", "", 3, "neo4j elasticsearch"},
		{"timezone: Mars\narchive: {rules: [{label: A}, {label: B, tmie: t}]}", "COLDGRAPH_SNAPSHOTS_PORTS=1", 3, "timezone archive.rules[1] snapshots"},
		{"neo4J: {url: bolt://db}\nelasticsearch: {prefix: a}\narchive: {delete: no}", "", 1, "timezone neo4j snapshots"},
		{"neo4j: [", "COLDGRAPH_ELASTICSEARCH_URL=http://es", 1, "timezone neo4j archive.rules[0] archive.rules[1] archive.keys snapshots"},
	} {
		e := Examine(writeFile(t, c.text), []string{c.variable})
		unsound := slices.DeleteFunc(slices.Clone(sections), func(key string) bool { return e.Sound(key) })
		if len(e.Faults) != c.faults || strings.Join(unsound, " ") != c.unsound {
			t.Errorf("%q: %q are in doubt, for %v", c.text, unsound, e.Faults)
		}
	}
}

func TestQuotedNamesKeepTheirSpaces(t *testing.T) {
	rules := mustParse(t, `archive: {rules: [{label: " A", time: "t "}, {label: " "}]}`).Archive.Rules
	if rules[0].Label != " A" || rules[0].Time != "t " || rules[1].Label != " " {
		t.Errorf("got %+v", rules)
	}
}

func TestDoubtfulFilesAreRefused(t *testing.T) {
	for content, want := range map[string]string{"hunter2 \r\n": "ends with a space", "\n": "is empty", "\xff\xfeh\x00": "not UTF-8"} {
		_, err := Parse(nil, []string{"COLDGRAPH_NEO4J_PASSWORD_FILE=" + writeFile(t, content)})
		expectRefusal(t, content, err, want)
	}
	for text, want := range map[string]string{"```yaml\n": "line 1: not valid YAML", "neo4j:\n  password: @x": "line 2: not valid YAML"} {
		_, err := Parse([]byte(text), nil)
		expectRefusal(t, text, err, want)
	}
}
