package identity

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// sampleSize is how many nodes of a label are looked at for each run that stores one of them.
	sampleSize = 1000
	// maxHashes bounds the memory of a scan for duplicates, at eight bytes each. Of a larger label it compares only the
	// values in one part of the hash space. Equal values fall into the same part, so it still finds any that are
	// common.
	maxHashes = 2 << 20
)

// Source is the part of a *neo4jdb.Database that a Judge asks. The label "" stands for the nodes without any.
type Source interface {
	CountLabel(ctx context.Context, label string) (int64, error)
	CountValues(ctx context.Context, label string, limit int) (map[string]neo4jdb.ValueCounts, error)
	EachKeyValue(ctx context.Context, label string, properties []string, visit func(values []any) error) error
}

// A census asks the source about its labels, and remembers the answers.
type census struct {
	source  Source
	sizes   memo[int64]
	samples memo[sample]
	spreads memo[spread]
}

// A memo computes each value once, unless that fails. Those who ask meanwhile wait.
type memo[T any] struct{ computations sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	computation, found := m.computations.Load(key)
	if !found {
		computation, _ = m.computations.LoadOrStore(key, sync.OnceValues(compute))
	}
	value, err := computation.(func() (T, error))()
	if err != nil {
		m.computations.Delete(key)
	}
	return value, err
}

func (c *census) size(ctx context.Context, label string) (int64, error) {
	return c.sizes.get(label, func() (int64, error) { return c.source.CountLabel(ctx, label) })
}

// A sample counts the values of each property among the first nodes of a label.
type sample struct {
	counts  map[string]neo4jdb.ValueCounts
	isOfOne bool // no two nodes have any property in common, as in a label with one node
}

func (c *census) sample(ctx context.Context, label string) (sample, error) {
	return c.samples.get(label, func() (sample, error) {
		counts, err := c.source.CountValues(ctx, label, sampleSize)
		var most int64
		for _, count := range counts {
			most = max(most, count.Nodes)
		}
		return sample{counts: counts, isOfOne: most == 1}, err
	})
}

// rulesOut reports whether the sample shows that a property is not distinctive.
func (s sample) rulesOut(property string) bool {
	count := s.counts[property]
	return count.Values < count.Nodes || s.isOfOne
}

// A spread says how the values of some properties are spread over the nodes of a label.
type spread struct {
	hasDuplicates    bool
	nodes, withValue int64 // withValue is complete only if there are no duplicates
}

func (s spread) isUnique() bool { return !s.hasDuplicates }

// isDistinctive also asks that most nodes have the property, since a rare one is unique by chance.
func (s spread) isDistinctive() bool {
	return s.isUnique() && s.withValue >= 2 && 2*s.withValue >= s.nodes
}

// inAnyLabel reports whether the spread of some properties passes a test in one of the labels.
func (c *census) inAnyLabel(ctx context.Context, labels, properties []string, test func(spread) bool) (bool, error) {
	for _, label := range labels {
		key := fmt.Sprintf("%q %q", label, properties)
		found, err := c.spreads.get(key, func() (spread, error) { return c.measureSpread(ctx, label, properties) })
		if err != nil {
			return false, fmt.Errorf("look for duplicates of %s in %s: %w",
				strings.Join(properties, " and "), format.LabelName(label), err)
		}
		if test(found) {
			return true, nil
		}
	}
	return false, nil
}

var errDuplicate = errors.New("two nodes have the same value")

// measureSpread scans a label, and stops soon after the first duplicate.
func (c *census) measureSpread(ctx context.Context, label string, properties []string) (spread, error) {
	nodes, err := c.size(ctx, label)
	if err != nil {
		return spread{}, err
	}
	var values *valueHashes
	err = neo4jdb.Retry(ctx, func() error {
		values = &valueHashes{seed: maphash.MakeSeed(), highest: math.MaxUint64 / uint64(nodes/maxHashes+1)}
		return c.source.EachKeyValue(ctx, label, properties, values.add)
	})
	if err != nil && !errors.Is(err, errDuplicate) {
		return spread{}, err
	}
	return spread{hasDuplicates: values.hasDuplicates(), nodes: nodes, withValue: values.count}, nil
}

// valueHashes keeps the hashes of values, up to the highest.
type valueHashes struct {
	seed    maphash.Seed
	highest uint64
	hashes  []uint64
	count   int64 // of all values
	encoded []byte
}

// add returns errDuplicate soon after it has had a value twice.
func (v *valueHashes) add(values []any) error {
	v.count++
	v.encoded, _ = format.AppendValue(v.encoded[:0], values) // One that cannot be stored is compared by its beginning.
	hash := maphash.Bytes(v.seed, v.encoded)
	if hash > v.highest {
		return nil
	}
	v.hashes = append(v.hashes, hash)
	hasDoubled := bits.OnesCount(uint(len(v.hashes))) == 1
	if hasDoubled && v.hasDuplicates() {
		return errDuplicate
	}
	return nil
}

func (v *valueHashes) hasDuplicates() bool {
	slices.Sort(v.hashes)
	for i := 1; i < len(v.hashes); i++ {
		if v.hashes[i] == v.hashes[i-1] {
			return true
		}
	}
	return false
}
