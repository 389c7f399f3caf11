package archival

import (
	"context"
	"errors"
	"time"
)

// Backups are copies of the whole archive in repositories of the server.
type Backups interface {
	// Repository gives access to the repository of this name, which need not exist.
	Repository(name string) Repository
	// LiveCopies says on how many nodes the cluster keeps each document, at the least.
	LiveCopies(ctx context.Context) (int64, error)
	// OwnIndices lists every index that the archive has now, by name. Those of other archives are never among them.
	OwnIndices(ctx context.Context) ([]string, error)
	// IndicesInTheWay returns those of a backup's indices whose names are taken, by whatever. It passes over the two
	// that Prepare creates, and over the access log.
	IndicesInTheWay(ctx context.Context, backup Backup) ([]string, error)
}

// A Repository holds backups, of this archive and of anything else. Its methods that start or delete something fail
// with ErrRepositoryBusy if the server will not do that beside another backup, and may then be called again.
type Repository interface {
	// CheckWritable fails unless the repository exists, and takes backups that can be restored.
	CheckWritable(ctx context.Context) error
	// List returns the backups whose names begin with a text, in no order.
	List(ctx context.Context, namePrefix string) ([]Backup, error)
	// Begin starts a backup of these indices, and does not wait for its end.
	Begin(ctx context.Context, name string, indices []string) error
	// Delete removes a backup, or ends and removes one that is running. It is no error if there is none.
	Delete(ctx context.Context, name string) error

	// RestoreIndices brings back all indices of a backup but that of the state, and gives them their aliases. The
	// backup's access log is added to the one that is there. Called again after an interruption, it keeps the indices
	// that are whole. progress is told how many shards are back.
	RestoreIndices(ctx context.Context, backup Backup, progress func(done, total int64)) error
	// OpenState brings back the state index of a backup under a temporary name, in place of any that an earlier call
	// has left. So only one can be open at a time.
	OpenState(ctx context.Context, backup Backup) (BackedUpState, error)
	// CloseState deletes that index, if it is there.
	CloseState(ctx context.Context) error
}

// ErrRepositoryBusy says that the server is taking, restoring or deleting another backup.
var ErrRepositoryBusy = errors.New("Elasticsearch is busy with another snapshot") //nolint:staticcheck // It is a name.

// A BackedUpState is the records of a backup. Prepare and Save fail.
type BackedUpState interface {
	State
	// CopyRecords writes records into the archive's own state, exactly as they are, as far as choose says so.
	CopyRecords(ctx context.Context, choose func(id string) CopyMode) error
}

// A CopyMode says what becomes of a record of a backup.
type CopyMode int

// The modes.
const (
	CopyAlways CopyMode = iota
	CopyIfAbsent
	CopyNever
)

// A Backup is what a repository says of one backup.
type Backup struct {
	Name    string      `json:"name"`
	State   BackupState `json:"state"`
	Started time.Time   `json:"started"`
	// Failure is the server's reason for a backup that has failed.
	Failure string   `json:"failure,omitempty"`
	Indices []string `json:"-"`
}

// A BackupState says whether a backup can be relied on.
type BackupState string

// The states.
const (
	BackupRunning  BackupState = "running"
	BackupFinished BackupState = "finished" // it holds every shard
	BackupFailed   BackupState = "failed"   // it lacks some or all, or this server cannot read it
)
