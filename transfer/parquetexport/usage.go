package parquetexport

import (
	"math/bits"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A usage sums up the values that a property has in one table.
type usage struct {
	values  int64
	scalars scalarSet // of the values, and of the elements of those that are lists
	lists   int64
	// inexact says that some value would not be exact even in a column of its own type.
	inexact bool
}

// A scalarSet has one bit for each scalar.
type scalarSet uint16

const numberScalars scalarSet = 1<<integerScalar | 1<<floatScalar

func (u *usage) observe(value any) {
	u.values++
	list, isList := value.([]any)
	if !isList {
		u.observeScalar(value)
		return
	}
	u.lists++
	for _, element := range list {
		u.observeScalar(element)
	}
}

func (u *usage) observeScalar(value any) {
	own, exact := scalarOf(value)
	u.scalars |= 1 << own
	u.inexact = u.inexact || !exact
}

// columnType returns the narrowest type that has a place for every value. Mixed says that this is text for want of
// anything else. Text is chosen, and not the commonest type, so that no value is missing from a count and no sum
// silently leaves one out.
func (u *usage) columnType() (_ columnType, mixed bool) {
	isList := u.lists > 0
	switch {
	case isList && u.lists < u.values:
		return columnType{scalar: textScalar}, true
	case u.scalars == 0: // There are only empty lists.
		return columnType{scalar: textScalar, isList: true}, false
	case u.scalars == numberScalars:
		return columnType{scalar: floatScalar, isList: isList}, false
	case bits.OnesCount16(uint16(u.scalars)) > 1:
		return columnType{scalar: textScalar, isList: isList}, true
	}
	only := scalar(bits.TrailingZeros16(uint16(u.scalars)))
	return columnType{scalar: only, isList: isList}, false
}

// isExact reports whether the column holds every value exactly.
func (u *usage) isExact() bool {
	_, mixed := u.columnType()
	return !mixed && !u.inexact && u.scalars != numberScalars
}

// usages are by the key of the property.
type usages map[string]*usage

func (u usages) observe(properties format.Properties) {
	for _, property := range properties {
		u.of(property.Key).observe(property.Value)
	}
}

func (u usages) merge(others usages) {
	for key, other := range others {
		into := u.of(key)
		into.values += other.values
		into.scalars |= other.scalars
		into.lists += other.lists
		into.inexact = into.inexact || other.inexact
	}
}

func (u usages) of(key string) *usage {
	found := u[key]
	if found == nil {
		found = &usage{}
		u[strings.Clone(key)] = found // The key shares memory with a whole page.
	}
	return found
}
