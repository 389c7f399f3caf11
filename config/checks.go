package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/robfig/cron/v3"

	"github.com/coldgraph/coldgraph/config/when"
)

// MaxBatchSize is the most that archive.batch_size may be.
const MaxBatchSize = 100_000

var (
	prefixPattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)
	imagePattern    = regexp.MustCompile(`^[\w\[][\w.:/@\[\]-]*$`)
	hostPattern     = regexp.MustCompile(`^\w[\w.-]*$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
	tokenPattern    = regexp.MustCompile(`^[!-~]*$`)
)

func checkPattern(text string, pattern *regexp.Regexp, what, mend string) error {
	if !pattern.MatchString(text) {
		return fmt.Errorf("%.80q cannot be %s; %s", text, what, mend)
	}
	return nil
}

func checkOneOf(text string, choices ...string) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%.40q is not known; write one of %s", text, strings.Join(choices, ", "))
	}
	return nil
}

func checkBetween[N int | float64](n, lowest, highest N) error {
	if n >= lowest && n <= highest {
		return nil
	}
	return fmt.Errorf("%v is out of range; write a number from %v to %v", n, lowest, highest)
}

func checkNames(names []string) error {
	if slices.Contains(names, "") {
		return errors.New("a name is empty; fill it in or remove it")
	}
	return nil
}

// reservedPrefix begins the labels that coldgraph itself sets in the source.
const reservedPrefix = "_Coldgraph"

func checkNotReserved(labels ...string) error {
	for _, label := range labels {
		if strings.HasPrefix(label, reservedPrefix) {
			return fmt.Errorf("%.60q begins with %s, and such labels are coldgraph's own; name a label of your data",
				label, reservedPrefix)
		}
	}
	return nil
}

func checkCutoff(before string, olderThan when.Age, zone *time.Location) error {
	if before == "" {
		return nil
	}
	if !olderThan.IsZero() {
		return errors.New("older_than is set too; keep one of the two")
	}
	period, err := when.ParseDate(before, zone)
	if err == nil && period.Start.Year() < when.FirstYear {
		return fmt.Errorf("%.40q is earlier than any time that can be read; write the year in full, as in 2024", before)
	}
	return err
}

func checkSchedule(text string) error {
	const mend = `write five cron fields, as in "0 2 * * *", or an interval, as in "@every 30m"`
	if strings.HasPrefix(text, "TZ=") || strings.HasPrefix(text, "CRON_TZ=") {
		return errors.New("the schedule names a zone; remove that, and set timezone")
	}
	schedule, err := cron.ParseStandard(text)
	if err != nil {
		return fmt.Errorf("%.60q is not a schedule (%.100s); %s", text, err.Error(), mend)
	}
	// The library turns an interval under a second, a negative one too, into one second.
	interval, err := time.ParseDuration(strings.TrimPrefix(text, "@every "))
	if err == nil && interval < time.Second || schedule.Next(time.Now()).IsZero() {
		return fmt.Errorf("%.60q names no time to run at; %s", text, mend)
	}
	return nil
}

// checkURL refuses a login in the URL, where it would reach logs and messages.
func checkURL(text, example string, flags Names, schemes ...string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("the URL holds a login; remove it, and use " + loginSettings(flags))
	}
	return parseURL(text, example, schemes...)
}

// parseURL never repeats the text in an error, because it may hold a password.
func parseURL(text, example string, schemes ...string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || !strings.Contains(text, "://") || parsed.Fragment != "" {
		return nil, fmt.Errorf("this is not a URL; write it as in %s", example)
	}
	if !slices.Contains(schemes, parsed.Scheme) {
		return nil, fmt.Errorf("the URL's scheme is not one of %s; write it as in %s", strings.Join(schemes, ", "), example)
	}
	isSocket := strings.HasSuffix(parsed.Scheme, "unix")
	if isSocket && parsed.Path == "" || !isSocket && (parsed.Hostname() == "" || strings.Contains(parsed.Host, ",")) {
		return nil, fmt.Errorf("the URL does not name one server; write it as in %s", example)
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return nil, fmt.Errorf("the URL's port is not from 1 to %d; write it as in %s", highestPort, example)
	}
	return parsed, nil
}

func checkBrokerURL(text string) error {
	const example = "amqp://user:password@host:5672/vhost, with %23 for #, %2F for /, %3F for ? and %25 for % in the password"
	parsed, err := parseURL(text, example, "amqp", "amqps")
	if err == nil && strings.Contains(parsed.EscapedPath()+parsed.RawQuery, "@") {
		return fmt.Errorf("a sign in the password ends the host early; write the URL as in %s", example)
	}
	return err
}

func checkListen(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || host != "" && !isIP(host) && !hostPattern.MatchString(host) {
		return fmt.Errorf("%.60q is not an address to listen on; write host and port, as in 127.0.0.1:8080", address)
	}
	return nil
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func checkPorts(pairs Ports) error {
	if len(pairs) == 0 {
		return errors.New("there is no port; " + portsExamples)
	}
	used := map[int]bool{}
	for _, pair := range pairs {
		for _, port := range []int{pair.HTTP, pair.Bolt} {
			if err := checkBetween(port, 1, highestPort); err != nil {
				return err
			}
			if used[port] {
				return fmt.Errorf("port %d is named twice; give each snapshot two ports of its own", port)
			}
			used[port] = true
		}
	}
	return nil
}

// CheckSnapshotPassword refuses what the Neo4j image would refuse, and then write to its log.
func CheckSnapshotPassword(password Secret) error {
	text := string(password)
	if utf8.RuneCountInString(text) < 8 || strings.Contains(text, "/") || text[0] == '-' || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("the Neo4j image refuses this password; use 8 characters or more on one line, with no / and no leading -")
	}
	return nil
}
