package probe

import (
	"regexp"
	"slices"
	"strings"
)

// A meaning is what a property's name says about the time in it. The lower, the better it dates an event.
type meaning int

const (
	creationTime    meaning = iota // createdAt
	eventTime                      // orderDate, timestamp
	followUpTime                   // shippedDate, updatedAt
	unknownMeaning                 // x
	startOfLongLife                // birthDate: what it dates is still in use years later
	quantity                       // responseTime, phone: as a number, no time at all
)

// wordsByMeaning are tried in this order, so that responseTime is a quantity and birthDate is no eventTime.
var wordsByMeaning = []struct {
	meaning meaning
	words   []string
}{
	{quantity, strings.Fields(`id ids number no phone fax size bytes count total amount price duration elapsed latency
		response cpu timeout`)},
	{startOfLongLife, strings.Fields(`birth birthday birthdate born dob hire hired founded established joined since
		member`)},
	{followUpTime, strings.Fields(`updated update modified changed edited last seen required due shipped delivered
		expires expiry expiration end ended until to closed resolved completed finished deleted cancelled canceled next
		synced imported ingested`)},
	{creationTime, strings.Fields(`created creation create createdat ctime inserted occurred happened placed posted
		sent issued recorded logged taken`)},
	{eventTime, strings.Fields(`date time datetime timestamp ts at on when day epoch start started opened`)},
}

func meaningOf(property string) meaning {
	for _, entry := range wordsByMeaning {
		if hasWord(property, entry.words...) {
			return entry.meaning
		}
	}
	return unknownMeaning
}

// keyWords are the words in which the name of a key is likely to end, best first.
var keyWords = strings.Fields(`uuid guid id uid key identifier number no code sku isbn iban serial ref hash sha slug
	username login email name`)

// keyRank says whether a property is named like the key of a label. The lower the rank, the likelier. Properties with
// other names can be unique by chance, and may change.
func keyRank(label, property string) (rank int, likely bool) {
	words := wordsOf(property)
	if len(words) == 0 {
		return 0, false
	}
	lastWord := words[len(words)-1]
	rank = slices.Index(keyWords, lastWord)
	if rank < 0 {
		return 0, false
	}
	if len(words) == 1 || hasWord(label, words[0]) { // id or orderID, on an Order
		return rank, true
	}
	// The name is about something else, as customerID is on an Order, so it ranks after all the others.
	return len(keyWords) + rank, lastWord != "name" && lastWord != "email"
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

// hasWord reports whether one of the words of a name is among the wanted.
func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(wanted, word) })
}
