package probe

import (
	"strings"
	"testing"
	"time"
)

func TestOverlappingLabels(t *testing.T) {
	label := func(name, property string, labelSets ...string) *Group {
		days := make([]any, len(labelSets))
		for i := range days {
			days[i] = time.Now().Format(time.DateOnly)
		}
		group := groupOf(map[string][]any{property: days})
		group.Name = name
		group.Count = 100 * group.Sampled
		for i, set := range labelSets {
			group.sample[i].Labels = strings.Fields(set)
		}
		return group
	}
	survey := &Survey{Labels: []*Group{
		label("Entity", "createdAt", "Entity Person", "Entity", "Entity"),
		label("Event", "at", "Event Click", "Event View"),
		label("Click", "at", "Event Click"),
		label("View", "createdAt", "Event View"),
		label("Person", "born", "Entity Person"),
	}}
	survey.propose()
	var got []string
	for _, group := range survey.Labels {
		got = append(got, group.Name+":"+string(group.Proposal))
	}
	want := "Entity:doubtful View:archive Event:archive Click:covered Person:doubtful"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
