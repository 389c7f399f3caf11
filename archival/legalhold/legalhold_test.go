package legalhold

import "testing"

func TestAnUnknownNameIsQuotedAsItWasGiven(t *testing.T) {
	const want = `no legal hold in force is named "case-117 "; there is case-117`
	if err := notInForce("case-117 ", Holds{{Name: "case-117"}}); err.Error() != want {
		t.Errorf("got %s, want %s", err, want)
	}
}
