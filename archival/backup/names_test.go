package backup

import (
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

func TestANameBelongsToOneArchive(t *testing.T) {
	archives := []names{"prod", "prod-eu", "prod-backup", "prod-backup-20240331t020000z-x"}
	for _, owner := range archives {
		name := owner.next(0, AfterPurge)
		for _, reader := range archives {
			if _, cause, isOurs := reader.parse(name); isOurs != (reader == owner) || (isOurs && cause != AfterPurge) {
				t.Errorf("the archive %s reads %s as %q, %v", reader, name, cause, isOurs)
			}
		}
	}
	others := []string{"prod-backup-1", "prod-backup-20240331t020000z", "prod-backup-20241399t020000z-x"}
	for _, foreign := range others {
		if _, _, isOurs := names("prod").parse(foreign); isOurs {
			t.Errorf("%s is taken for a backup of ours", foreign)
		}
	}
}

func TestNamesKeepTheirOrderWhenTheClockIsSetBack(t *testing.T) {
	tomorrow := format.RunID(time.Now().Add(24 * time.Hour).Unix())
	if stamp, _, _ := names("prod").parse(names("prod").next(tomorrow, OnRequest)); stamp <= tomorrow {
		t.Errorf("%s does not follow %s", stamp, tomorrow)
	}
}
