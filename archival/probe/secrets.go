package probe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// minTokenLength parts a token that grants access from one that is a word of a text.
const minTokenLength = 16

var (
	// passwordName and tokenName match the end of a name in lower case, without separators.
	passwordName = regexp.MustCompile(
		`(password|passwd|passphrase|pwd|secret|salt|privatekey|credential|recoverycode|backupcode|` +
			`securityanswer|cardnumber|nthash|otpseed|passwort|kennwort|contrase[nñ]a|senha|motdepasse)s?` +
			`(hash|digest|enc|encrypted|history)?$`)
	tokenName = regexp.MustCompile(
		`(token|nonce|jwt|(api|access|secret|session|signing|encryption)key)s?(hash|digest)?$`)
	// secretStart matches the hashes of passwords, private keys, common tokens, and addresses with a password.
	secretStart = regexp.MustCompile(`^(?:\$(2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$` +
		`|\{?(bcrypt|pbkdf2|SSHA)\w*[}$:]` +
		`|-----BEGIN [A-Z ]*PRIVATE KEY` +
		`|eyJ[\w-]+\.eyJ|([sr]k_live_|gh[ops]_|xox[bp]-|AKIA)\w{8}` +
		`|\w[\w+]*://[^/\s:@]+:[^/\s@]+@)`)
	// passwordSetting matches text in lower case.
	passwordSetting = regexp.MustCompile(`(^|[?;&_"])(password|pwd|secret)"?\s*[=:]\s*"?[^\s";&]{3}`)
)

func looksSecret(text string) bool {
	// A search anywhere in the text is slow, so it is made only where one of its words occurs.
	lower := strings.ToLower(text)
	isInText := func(word string) bool { return strings.Contains(lower, word) }
	hasName := isInText("password") || isInText("pwd") || isInText("secret")
	return secretStart.MatchString(text) || (hasName && passwordSetting.MatchString(lower))
}

// shortPasswordWords count only as whole words, since other words end in them.
var shortPasswordWords = strings.Fields(`pass pw pin psk otp totp cvv cvc`)

// findSecrets returns the properties that look like passwords or tokens, by their names or by their values.
func (g *Group) findSecrets() (secrets []string) {
	for _, property := range slices.Sorted(maps.Keys(g.values)) {
		if slices.ContainsFunc(g.values[property], secretTest(g.Name, property)) {
			secrets = append(secrets, property)
		}
	}
	return secrets
}

// LeaveOut lists the secrets that would be archived as context, as archive.leave_out takes them. Those of what a rule
// deletes are not among them, since that must be archived whole.
func (s *Survey) LeaveOut() (entries []string) {
	for _, group := range s.sampledGroups() {
		for _, property := range group.Secrets {
			mayBeDue := group.countSampled(func(e neo4jdb.SampledEntity) bool {
				return e.Properties.Get(property) != nil && s.ruleFor(e.Node) != nil
			}) > 0
			if !group.hasRule() && group.Proposal != Covered && !mayBeDue {
				entries = append(entries, group.Name+"."+property)
			}
		}
	}
	return entries
}

// isLastingSecret is false for one that is used only once.
func isLastingSecret(property string) bool { return !hasWord(property, "nonce") }

// isLeftOut reports whether a property is a secret of a group that stays.
func (g *Group) isLeftOut(property string) bool {
	return !g.hasRule() && slices.Contains(g.Secrets, property)
}

// secretTest returns what tells whether a value of a property is a secret.
func secretTest(label, property string) func(value any) bool {
	name := joinedWords(property)
	if slices.Contains([]string{"value", "hash", "digest", "key"}, name) { // The label says what it is, as in ApiKey.
		name = joinedWords(label)
	}
	isPassword := passwordName.MatchString(name) || slices.Contains(shortPasswordWords, lastWordOf(property))
	isToken := tokenName.MatchString(name)
	isSecretText := func(text string) bool {
		mayBeWord := name == "token" && (len(text) < minTokenLength || strings.Contains(text, " "))
		return text != "" && (isPassword || (isToken && !mayBeWord) || looksSecret(text))
	}
	return func(value any) bool {
		switch v := value.(type) {
		case string:
			return isSecretText(v)
		case longText:
			return isSecretText(string(v))
		case largeValue:
			return isPassword
		}
		return false
	}
}

func joinedWords(name string) string { return strings.Join(wordsOf(name), "") }
