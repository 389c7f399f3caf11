package config

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/config/when"
)

func mustParse(t *testing.T, text string, environ ...string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), environ)
	if err != nil {
		t.Fatalf("%q with %q: %v", text, environ, err)
	}
	return c
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(when.Age{}))
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

//go:embed coldgraph.example.yaml
var exampleFile string

func TestExampleHoldsTheDefaults(t *testing.T) {
	for _, text := range []string{
		exampleFile,
		"",
		"# nothing\n",
		"---\n",
		"neo4j:\narchive:\n  rules:\n  lease: ''\n  batch_size: ~",
	} {
		if d := diff(Default(), mustParse(t, text)); d != "" {
			t.Errorf("%.30q:\n%s", text, d)
		}
	}
}

func TestEveryKeyIsInTheExampleAndTheManual(t *testing.T) {
	var example map[string]any
	if err := yaml.Unmarshal([]byte(exampleFile), &example); err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	expectDocumented(t, reflect.TypeFor[Config](), example, string(manual))
}

// expectDocumented checks each key of a section, and of the sections under it. example is that part of the example.
func expectDocumented(t *testing.T, section reflect.Type, example map[string]any, manual string) {
	t.Helper()
	for i, key := range keysOf(section) {
		value, inExample := example[key]
		field := section.Field(i).Type
		switch {
		case !inExample || !strings.Contains(manual, "`"+key+"`"):
			t.Errorf("%s of %s is missing from the example or the manual", key, section)
		case key == "rules":
			firstRule := value.([]any)[0].(map[string]any)
			expectDocumented(t, reflect.TypeFor[Rule](), firstRule, manual)
		case field.Kind() == reflect.Struct && field != reflect.TypeFor[when.Age]():
			expectDocumented(t, field, value.(map[string]any), manual)
		}
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = "neo4j:\n  url: bolt://db:7687\narchive:\n  before: 2023-01-01\n  batch_size: 2000\n  delete: true\n"
	for _, spellings := range [][]string{
		{
			clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "---\n",
			`{neo4j: {url: "bolt://db:7687/"}, archive: {before: "2023-01-01", batch_size: "2000", delete: "true"}}`,
			`{neo4j: {url: 'bolt://db:7687'}, archive: {before: 2023-01-01, batch_size: 2_000, delete: Yes}}`,
		},
		{"archive: {max_delete_percent: 12.5}", "archive: {max_delete_percent: '12.5'}"},
		{"archive: {before: 2023}", "archive: {before: '2023'}"},
		{"archive: {older_than: 90d}", "archive: {older_than: 90}", "archive: {older_than: '90'}"},
		{"ui: {public_url: https://x/a}", "ui: {public_url: https://x/a/}"},
		{"amqp: {url: amqp://u:p$@x}", "amqp: {url: amqp://u:p$@x/}"},
		{"archive: {keys: {A: [id]}}", "archive: {keys: {A: id}}"},
		{"elasticsearch: {url: [https://es/path]}", "elasticsearch: {url: https://es/path/}"},
		{"archive: {rules: [{label: A, with_labels: [B]}]}", "archive: {rules: {label: A, with_labels: B}}"},
		{
			"snapshots: {ports: 1-4}",
			"snapshots: {ports: [1, 2, 3, 4]}",
			"snapshots: {ports: [[1, 2], ['3', 4]]}",
			"snapshots: {ports: [1-2, 3-4]}",
		},
		{"snapshots: {memory: 1536m}", "snapshots: {memory: 1.5 GiB}", "snapshots: {memory: 1610612736}"},
	} {
		want := mustParse(t, spellings[0])
		if diff(Default(), want) == "" {
			t.Errorf("%q changed nothing", spellings[0])
		}
		for _, text := range spellings[1:] {
			if d := diff(want, mustParse(t, text)); d != "" {
				t.Errorf("%q:\n%s", text, d)
			}
		}
	}
}

func TestPasswordsArriveIntact(t *testing.T) {
	for written, want := range map[string]Secret{
		"pa$$w#rd@1": "pa$$w#rd@1", "${HOME}": "${HOME}", "'#a b #c '": "#a b #c ", `"@x"`: "@x", "x # a comment": "x",
		"00123": "00123", "1e3": "1e3", "no": "no", "2024-01-01": "2024-01-01", "|\n    line\n": "line",
	} {
		if got := mustParse(t, "neo4j:\n  password: "+written, "HOME=/root").Neo4j.Password; got != want {
			t.Errorf("%q: got %q", written, string(got))
		}
	}
	for _, content := range []string{" s=$#@", " s=$#@\n", "\ufeff s=$#@\r\n", " s=$#@\n  \n\n"} {
		variable := "COLDGRAPH_NEO4J_PASSWORD_FILE=" + writeFile(t, content)
		if got := mustParse(t, "", variable).Neo4j.Password; got != " s=$#@" {
			t.Errorf("a file of %q: got %q", content, string(got))
		}
	}
}

func TestVariablesOverrideTheFile(t *testing.T) {
	got := mustParse(t, "neo4j: {user: a, database: kept}\narchive: {before: 2020}",
		"COLDGRAPH_NEO4J_USER=b",
		"COLDGRAPH_NEO4J_DATABASE=",
		"COLDGRAPH_NEO4J_PASSWORD=a=b",
		"COLDGRAPH_ARCHIVE_OLDER_THAN=2y",
		"COLDGRAPH_ELASTICSEARCH_URL=http://a/, http://b",
		"COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES=0",
		"COLDGRAPH_ELASTICSEARCH_PREFIX=prod",
		"COLDGRAPH_SNAPSHOTS_PORTS=1-2",
		"COLDGRAPH_AMQP_REQUEST_DEFAULTS_ALL=true",
		"COLDGRAPH_LOG_LEVEL=DEBUG",
		// The rest are no settings, and are ignored.
		"COLDGRAPH_TEST_NEO4J_URL=x",
		"COLDGRAPH_INTO_PASSWORD=x",
		"COLDGRAPH_UI_PORT=tcp://10.0.0.1:80",
		"odd")
	want := Default()
	want.Neo4j.User = "b"
	want.Neo4j.Database = "kept"
	want.Neo4j.Password = "a=b"
	want.Archive.OlderThan = when.MustAge("2y")
	want.Elasticsearch = Elasticsearch{URL: []string{"http://a", "http://b"}, Prefix: "prod", Shards: 1}
	want.Snapshots.Ports = Ports{{1, 2}}
	want.Snapshots.WorkDir = filepath.Join(filepath.Dir(want.Snapshots.WorkDir), "prod")
	want.AMQP.RequestDefaults.All = true
	want.Log.Level = slog.LevelDebug
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestLoadFindsTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	// user returns the Neo4j user that Load finds, or else its error.
	user := func(path string, environ ...string) string {
		c, err := Load(path, environ)
		if err != nil {
			return err.Error()
		}
		return c.Neo4j.User
	}
	without := user("")
	if err := os.WriteFile(DefaultFile, []byte("neo4j: {user: here}"), 0o600); err != nil {
		t.Fatal(err)
	}
	variable := "COLDGRAPH_CONFIG=" + writeFile(t, "neo4j: {user: variable}")
	faulty := writeFile(t, "\nx: 1")
	for _, c := range []struct{ got, want string }{
		{without, "neo4j"},
		{user(""), "here"},
		{user("", variable), "variable"},
		{user(writeFile(t, "neo4j: {user: flag}"), variable), "flag"},
		{user("", "COLDGRAPH_CONFIG=absent.yaml"), "absent.yaml: cannot read the file: no such file"},
		{user("."), ".: cannot read the file: is a directory"},
		{user(faulty), faulty + ` line 2: unknown key "x"`},
		{user(writeFile(t, strings.Repeat("#", maxFileSize+1))), "larger than 1 MiB"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	c := mustParse(t, `
neo4j: {password: hunter22}
elasticsearch: {api_key: hunter22}
amqp: {url: "amqp://u:hunter22@h"}
ui: {token: hunter22}
snapshots: {password: hunter22, registry_user: u, registry_password: hunter22}`)
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s %q", c, c, c, c.UI.Token, c.UI.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "all", c, "one", c.UI.Token)
	if err := errors.Join(json.NewEncoder(&out).Encode(c), yaml.NewEncoder(&out).Encode(c)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "hunter22") || !strings.Contains(out.String(), "[redacted]") {
		t.Error(out.String())
	}
}
