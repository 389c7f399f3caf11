package probe

import (
	"regexp"
	"slices"
	"strings"
)

// The data decides what a property is. Its name only breaks ties, and settles what the data cannot show: a time that
// few entities have may be an end or an edit. An unknown name makes it an end, which deletes less.

// A meaning is what a property's name says about the time in it. The lower, the better it dates an event.
type meaning int

const (
	creationTime    meaning = iota // createdAt
	eventTime                      // orderDate, timestamp
	unknownMeaning                 // x
	endTime                        // closedAt: until then, the entity is in force
	followUpTime                   // shippedDate: something that may happen to an event afterwards
	changeTime                     // updatedAt, lastLogin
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
	{creationTime, strings.Fields(`first`)},
	{changeTime, strings.Fields(`updated update modified modification mtime changed edited edit last seen touched
		accessed used active activity synced refreshed`)},
	{endTime, strings.Fields(`expires expired expiry expiration invalid invalidated end ended until to closed resolved
		completed finished deleted removed revoked terminated cancelled canceled`)},
	{followUpTime, completionWords},
	{followUpTime, strings.Fields(`required due refunded read verified next imported ingested`)},
	{creationTime, strings.Fields(`created creation create ctime inserted added uploaded issued recorded`)},
	{creationTime, happeningWords},
	{eventTime, timeWords},
}

var (
	completionWords = strings.Fields(`paid shipped delivered fulfilled`)
	happeningWords  = strings.Fields(`occurred happened placed posted sent logged taken`)
	timeWords       = strings.Fields(`date time datetime timestamp ts at on when day epoch start started opened`)
)

func meaningOf(property string) meaning {
	for _, entry := range wordsByMeaning {
		if hasWord(property, entry.words...) {
			return entry.meaning
		}
	}
	return unknownMeaning
}

// keyWords are the words in which the name of a key is likely to end, best first.
var keyWords = strings.Fields(`uuid guid id uid key identifier number no code sku isbn iban serial ref hash sha token
	slug username login email name`)

// keyRank says whether a property is named like the key of a label. The lower the rank, the likelier.
func keyRank(label, property string) (rank int, likely bool) {
	rank = slices.Index(keyWords, lastWordOf(property))
	if rank < 0 {
		return 0, false
	}
	if words := wordsOf(property); len(words) == 1 || hasWord(label, words[0]) { // id or orderID, on an Order
		return rank, true
	}
	// The name is about something else, as customerID is on an Order, so it ranks after all the others.
	return len(keyWords) + rank, keyWords[rank] != "name" && keyWords[rank] != "email"
}

var (
	wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)
	// joinedPattern finds two common words that are written as one, as in lastupdated or createdat.
	joinedPattern = regexp.MustCompile(`^(last|first|when|date)(\p{Ll}{3,})$|^(\p{Ll}{3,}ed)(at|on|date|time)$`)
)

// wordsOf splits orderID and order_id alike, into order and id.
func wordsOf(name string) (words []string) {
	for _, word := range wordPattern.FindAllString(name, -1) {
		word = strings.ToLower(word)
		if parts := joinedPattern.FindStringSubmatch(word); parts != nil && word != "datetime" {
			words = append(words, parts[1]+parts[3], parts[2]+parts[4])
		} else {
			words = append(words, word)
		}
	}
	return words
}

func lastWordOf(name string) string {
	words := wordsOf(name)
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// hasWord reports whether one of the words of a name is among the wanted.
func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(wanted, word) })
}
