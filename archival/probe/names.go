package probe

import (
	"regexp"
	"slices"
	"strings"
)

// A meaning is what a property's name says about the time in it. The lower, the better it dates an event.
type meaning int

const (
	creation meaning = iota // createdAt
	moment                  // orderDate, timestamp
	sequel                  // shippedDate, updatedAt
	unsaid                  // x
	lifelong                // birthDate: what it dates is still in use years later
	quantity                // responseTime, phone: as a number, no time at all
)

// meanings are tried in this order.
var meanings = []struct {
	meaning meaning
	words   []string
}{
	{quantity, strings.Fields("id ids number no phone fax size bytes count total amount price duration elapsed latency response cpu timeout")},
	{lifelong, strings.Fields("birth birthday birthdate born dob hire hired founded established joined since member")},
	{sequel, strings.Fields("updated update modified changed edited last seen required due shipped delivered expires expiry expiration " +
		"end ended until to closed resolved completed finished deleted cancelled canceled next synced imported ingested")},
	{creation, strings.Fields("created creation create createdat ctime inserted occurred happened placed posted sent issued recorded logged taken")},
	{moment, strings.Fields("date time datetime timestamp ts at on when day epoch start started opened")},
}

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)

// wordsOf splits orderID and order_id alike, into order and id.
func wordsOf(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func hasWord(name string, among ...string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(among, word) })
}

func meaningOf(property string) meaning {
	for _, m := range meanings {
		if hasWord(property, m.words...) {
			return m.meaning
		}
	}
	return unsaid
}

// keyRank orders the names under which a label's key is likely, best first. Other properties can be unique by chance,
// and may change.
func keyRank(label, property string) (rank int, likely bool) {
	words := wordsOf(property)
	if len(words) == 0 {
		return 0, false
	}
	last, own := words[len(words)-1], len(words) == 1 || hasWord(label, words[0])
	rank = slices.Index(strings.Fields("uuid guid id uid key identifier number no code sku isbn iban serial ref hash sha slug username login email name"), last)
	if rank >= 0 && !own { // customerID on an order
		return rank + 100, last != "name" && last != "email"
	}
	return rank, rank >= 0
}
