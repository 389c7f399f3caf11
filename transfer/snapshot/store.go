package snapshot

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
)

// Records that need nothing more are of a kind of their own, so that an agent's pass does not grow with the years.
const (
	openKind    = "snapshot"
	settledKind = "snapshot-settled"
	maxSettled  = 500 // that are listed; older ones are still found by name
)

// A store keeps records in the archive's state index. What it hands out has ended if it has expired, whether or not
// an agent has noticed yet.
type Store struct{ State archival.State }

func recordID(name string) string { return "snapshot:" + name }

func (s Store) Load(ctx context.Context, name string) (*Record, error) {
	return s.Change(ctx, name, nil)
}

// change applies edit to the latest record until no other process gets in between. It saves nothing if edit fails or
// changes nothing, and a nil edit only reads.
func (s Store) Change(ctx context.Context, name string, edit func(*Record) error) (*Record, error) {
	for attempt := 1; ; attempt++ {
		var r Record
		revision, err := s.State.Load(ctx, recordID(name), &r)
		if err != nil {
			return nil, err
		}
		before := r
		before.Owed = slices.Clone(r.Owed)
		r.expire()
		if edit == nil {
			return &r, nil
		}
		if err := edit(&r); err != nil || reflect.DeepEqual(r, before) {
			return &r, err
		}
		kind := openKind
		if r.Settled() {
			kind = settledKind
		}
		_, err = s.State.Save(ctx, archival.Record{ID: recordID(name), Kind: kind, At: time.Now(), Body: r}, revision)
		if !errors.Is(err, archival.ErrConflict) || attempt == 50 {
			return &r, err
		}
	}
}

func (s Store) list(ctx context.Context, kind string, limit int) ([]*Record, error) {
	records, err := archival.List[*Record](ctx, s.State, kind, limit)
	for _, r := range records {
		r.expire()
	}
	return records, err
}

// open returns the records that an agent may have work for, oldest request first.
func (s Store) Open(ctx context.Context) ([]*Record, error) {
	records, err := s.list(ctx, openKind, archival.MaxListed)
	slices.SortFunc(records, func(a, b *Record) int { return a.Requested.Compare(b.Requested) })
	return records, err
}

// owner returns the mark of this archive's containers and files, which tells them from those of an archive with the
// same prefix in another cluster. It is empty until create is set for the first time.
func (s Store) Owner(ctx context.Context, create bool) (mark string, err error) {
	type body struct {
		Mark string `json:"mark"`
	}
	err = archival.Update(ctx, s.State, "snapshot-owner", "", func(b *body) bool {
		missing := b.Mark == "" && create
		if missing {
			b.Mark = NewToken()
		}
		mark = b.Mark
		return missing
	})
	return mark, err
}
