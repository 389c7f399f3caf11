// Package exportdir has what every format of export shares: a folder that ends up whole or as it was, and the common
// part of the manifest.
//
// An export runs inside [Fill]. It passes its sink to [ReadRange], writes through the [Folder], and ends with
// [WriteManifest].
package exportdir

import (
	"errors"
	"fmt"
	"syscall"
)

// Fill reserves dir, and lets write fill it. The folder must be new, empty, or left by an export that was killed;
// any other gives ErrOccupied. After a failure it holds nothing, and it is gone if Fill created it.
func Fill[Result any](dir string, write func(*Folder) (*Result, error)) (*Result, error) {
	reserved, err := reserve(dir)
	if err != nil {
		return nil, err
	}
	folder := NewFolder(dir)
	result, err := write(folder)
	if err != nil {
		folder.removeFiles()
		reserved.abandon()
		return nil, explainFullDisk(err, dir)
	}
	reserved.release()
	return result, nil
}

func isFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainFullDisk adds advice to an error that a full disk caused, and returns any other as it is.
func explainFullDisk(err error, dir string) error {
	if !isFullDisk(err) {
		return err
	}
	return fmt.Errorf("the disk under %s is full (%w); "+
		"free some space, use a folder on another disk, or take a shorter range", dir, err)
}
