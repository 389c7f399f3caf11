package subject

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
)

func TestKeys(t *testing.T) {
	type values = map[string]string
	cases := []struct {
		text, label string
		want        values
	}{
		{"Customer:email=ann@example.com", "Customer", values{"email": "ann@example.com"}},
		{"Invoice:year=2020,number=17", "Invoice", values{"year": "2020", "number": "17"}},
		{"Page:url=https://a:8/?b=c&d=e", "Page", values{"url": "https://a:8/?b=c&d=e"}},
		{"Person:name=Doe, Jane", "Person", values{"name": "Doe, Jane"}},
		{`User:dn="cn=""Ann"",dc=org",realm=x`, "User", values{"dn": `cn="Ann",dc=org`, "realm": "x"}},
		{`User:nick=""`, "User", values{"nick": ""}},
		{`User:nick="Bo`, "User", values{"nick": `"Bo`}},
		{"`a:``b`:`c=d`=1,`e f`=2", "a:`b", values{"c=d": "1", "e f": "2"}},
		{"Größe:e-mail=ü", "Größe", values{"e-mail": "ü"}},
	}
	for _, test := range cases {
		keys, err := ParseKeys([]string{test.text})
		if err != nil || keys[0].Label != test.label || !maps.Equal(keys[0].values, test.want) {
			t.Errorf("%s gives %#v and %v", test.text, keys, err)
		}
	}
}

func TestBadInputIsRefusedWithoutRepeatingIt(t *testing.T) {
	const key = "L:k=secret"
	cases := []struct {
		subjects, along []string
		want            string
	}{
		{[]string{"secret"}, nil, "subject: the subject is not Label:key=value"},
		{[]string{key, "L:secret"}, nil, "subject 2 is not"},
		{[]string{":k=secret"}, nil, "is not Label"},
		{[]string{"L:k=secret\xff"}, nil, "is not Label"},
		{[]string{"L:k=,l=secret"}, nil, "lacks a value"},
		{[]string{"L:k=secret,k=2"}, nil, "a property twice"},
		{[]string{"L:a=secret,b=1,c=1,d=1,e=1,f=1,g=1,h=1,i=1"}, nil, "more than 8"},
		{[]string{key + strings.Repeat("x", maxKeyBytes)}, nil, "over the limit"},
		{slices.Repeat([]string{key}, maxKeys+1), nil, "over the limit"},
		{nil, []string{"-A->"}, "along: a path needs a subject"},
		{[]string{key}, []string{key}, "along: step 1"},
		{[]string{key}, []string{""}, "step 1"},
		{[]string{key}, []string{"-A-"}, "step 1"},
		{[]string{key}, []string{"-A-><-B->"}, "step 2"},
		{[]string{key}, []string{"-A->B->"}, "step 2"},
		{[]string{key}, []string{strings.Repeat("-A->", maxSteps+1)}, "over the limit"},
		{[]string{key}, slices.Repeat([]string{"-A->"}, maxPaths+1), "over the limit"},
	}
	for _, test := range cases {
		_, err := ParseRequest(test.subjects, test.along)
		if !IsRefusal(err) || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.60q along %.60q gives %v, want %q", test.subjects, test.along, err, test.want)
		}
	}
}

func TestAKeyNeitherPrintsNorMarshalsItsValue(t *testing.T) {
	request, err := ParseRequest([]string{"L:b=secret,a=secret"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	marshalled, _ := json.Marshal(request)
	if shown := fmt.Sprintf("%+v %s", request, marshalled); strings.Contains(shown, "secret") {
		t.Errorf("the request shows as %s", shown)
	}
}

func TestPathsSurviveBeingStored(t *testing.T) {
	out := func(name string) config.Hop { return config.Hop{Type: name, Outgoing: true} }
	in := func(name string) config.Hop { return config.Hop{Type: name} }
	for text, want := range map[string]Path{
		"-OWNS->-SENT->":            {out("OWNS"), out("SENT")},
		"<-A--B-><-C-<-D-":          {in("A"), out("B"), in("C"), in("D")},
		"-[:A]-> <-[:has part]-":    {out("A"), in("has part")},
		"-HAS-PART-><-IS-IN--B->":   {out("HAS-PART"), in("IS-IN"), out("B")},
		"-`a->``b`-><-[:`c]`]-":     {out("a->`b"), in("c]")},
		"<-`-`--`[:A]`->-GEHÖRT_->": {in("-"), out("[:A]"), out("GEHÖRT_")},
	} {
		paths, err := ParsePaths([]string{text, text})
		if err != nil || len(paths) != 1 || !slices.Equal(paths[0], want) {
			t.Fatalf("%q gives %#v and %v", text, paths, err)
		}
		selection := Selection{Subjects: []format.Entity{{ID: 42, Store: 7, Tag: 9}}, Along: paths}
		stored, _ := json.Marshal(selection)
		var loaded Selection
		if err := json.Unmarshal(stored, &loaded); err != nil || !loaded.Equal(selection) {
			t.Errorf("%s is loaded as %v, with %v", stored, loaded, err)
		}
	}
}
