package messages

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

func TestDatesOfAMessage(t *testing.T) {
	zone := must(time.LoadLocation("Europe/Amsterdam"))
	for _, c := range []struct{ start, end, from, to string }{
		{"2020-01-01T00:00:00Z", "2020-03-31T00:00:00Z", "2019-12-31T23:00:00Z", "2020-03-31T22:00:00Z"},
		{"2020-03-29T00:00:00.000Z", "2020-03-29T00:00:00+00:00", "2020-03-28T23:00:00Z", "2020-03-29T22:00:00Z"},
		{"2020-01-01 00:00:00", "2020-01-01T00:00", "2019-12-31T23:00:00Z", "2020-01-01T23:00:00Z"},
		{"2020-01-01T08:00:00Z", "2020-01-02T00:00:01Z", "2020-01-01T08:00:00Z", "2020-01-02T00:00:01Z"},
		{"2020-01-01T00:00:00-05:00", "2020-01-31T00:00:00-05:00", "2020-01-01T05:00:00Z", "2020-02-01T05:00:00Z"},
		{"2020", "2020-Q1", "2019-12-31T23:00:00Z", "2020-03-31T22:00:00Z"},
	} {
		o := must(ParseCommand(must(json.Marshal(map[string]string{"startDate": c.start, "endDate": c.end})), config.RequestDefaults{}))
		query := must(o.Request.Query(zone))
		if from, to := query.From.Format(time.RFC3339), query.To.Format(time.RFC3339); from != c.from || to != c.to {
			t.Errorf("%s to %s: got %s to %s, want %s to %s", c.start, c.end, from, to, c.from, c.to)
		}
	}
}

func TestDefaultsFillOnlyWhatIsLeftOut(t *testing.T) {
	defaults := config.RequestDefaults{All: true, Labels: []string{"GIT"}, Types: []string{"ON"}}
	for body, want := range map[string]snapshot.Request{
		`{"startDate": "2020", "endDate": "2020", "daysToRetain": 7.0, "labels": null}`:     {All: true, Labels: defaults.Labels, Types: defaults.Types, Retain: "7"},
		`{"startDate": "2020", "all": false, "labels": [], "types": ["BY"], "other": [{}]}`: {From: "2020", Labels: []string{}, Types: []string{"BY"}},
		`{"archivalName": "a", "daysToRetain": "36h", "neighbors": true, "task": null}`: {
			Name: "a", All: true, Labels: defaults.Labels, Types: defaults.Types, Retain: "36h", Neighbors: true,
		},
	} {
		want.Reply = true
		if got := must(ParseCommand([]byte(body), defaults)).Request; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}

func TestTheSizeLimitIsExact(t *testing.T) {
	body := []byte(`{"archivalName": "a"}` + strings.Repeat(" ", maxSize))
	_, within := ParseCommand(body[:maxSize], config.RequestDefaults{})
	if _, past := ParseCommand(body[:maxSize+1], config.RequestDefaults{}); within != nil || past == nil {
		t.Errorf("at the limit: %v; past it: %v", within, past)
	}
}

// FuzzMessage requires that whatever comes is understood, or refused in one short line.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		`{"archivalName": "q1", "startDate": "2020-01-01T00:00:00Z", "endDate": "2020-03-31T00:00:00+05:30", "daysToRetain": 7}`,
		`{"archivalName": "\u0000\n", "all": true, "labels": ["A"], "types": [1], "neighbors": true, "daysToRetain": 1e308}`,
		`{"startDate": "0000-01-01T00:00:00+24:00", "endDate": "9999-12-31T00:00:00-23:59"}`,
		`{"task": "remove_container", "containerID": "abc"}`, `{"task": "wake", "all": true}`, `{"action": "STOP"}`, "STOP",
		"", "null", "[]", "\xff", `{"daysToRetain": 1e999}`, strings.Repeat("[", 20000),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		IsStop(body)
		if name := SnapshotName(body); utf8.RuneCountInString(name) > 255 || strings.ContainsAny(name, "\x00\n\x1b") {
			t.Errorf("the name is not fit for a log: %q", name)
		}
		o, err := ParseCommand(body, config.RequestDefaults{})
		if err == nil && o.Task != TaskCreate {
			if !reflect.DeepEqual(o.Request, snapshot.Request{}) || (o.Task == TaskRemove) == (o.ContainerID == "") {
				t.Errorf("got %+v", o)
			}
			return
		}
		if err == nil {
			query, fault := o.Request.Query(time.UTC)
			if err = AsRefusal(fault); fault != nil && err == nil {
				t.Fatalf("%v would be tried for ever", fault)
			}
			if _, unstorable := json.Marshal(query); err == nil && (unstorable != nil || query.All == query.To.After(query.From)) {
				t.Errorf("got %+v (%v)", query, unstorable)
			}
		}
		if err != nil && (len(err.Error()) > 1200 || strings.ContainsAny(err.Error(), "\n\r\x1b") || !utf8.ValidString(err.Error())) {
			t.Errorf("refused with %q", err)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
