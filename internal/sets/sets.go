// Package sets turns lists into sets.
package sets

// Of returns a map that is true for each of the values.
func Of[T comparable](values []T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}
