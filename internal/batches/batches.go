// Package batches cuts a sequence into lists.
package batches

import "iter"

// Of yields the values in lists of at most size. Each list is new, so the caller may keep it.
func Of[T any](values iter.Seq[T], size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var batch []T
		for value := range values {
			batch = append(batch, value)
			if len(batch) < size {
				continue
			}
			if !yield(batch) {
				return
			}
			batch = nil
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}
