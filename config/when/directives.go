package when

import "strings"

// expandShorthands replaces each directive of a strftime format that stands for several.
var expandShorthands = strings.NewReplacer(
	"%%", "%%",
	"%c", "%a %b %e %H:%M:%S %Y",
	"%+", "%a %b %e %H:%M:%S %Z %Y",
	"%v", "%e-%b-%Y",
	"%F", "%Y-%m-%d",
	"%D", "%m/%d/%y",
	"%x", "%m/%d/%y",
	"%T", "%H:%M:%S",
	"%X", "%H:%M:%S",
	"%R", "%H:%M",
	"%r", "%I:%M:%S %p",
).Replace

// Letters of strftime directives, for uses.
const (
	paddedNumberDirectives = "YGCygmdjUVWuwHIMS"
	dayDirectives          = "dejsUVW" // those that make a date finer than a month
	monthDirectives        = "mbBh"
	twoDigitYearDirectives = "yg"
	zoneDirectives         = "zZ"
	centuryDirective       = "C"
	epochDirective         = "s"
)

// leadingToken returns the directive or the literal byte with which a format begins. The format must not be empty.
func leadingToken(format string) string {
	if format[0] == '%' && len(format) > 1 {
		return format[:2]
	}
	return format[:1]
}

// leadingNumbers returns the directives for zero-padded numbers with which a format begins.
func leadingNumbers(format string) string {
	end := 0
	for end < len(format) && uses(leadingToken(format[end:]), paddedNumberDirectives) {
		end += len("%d")
	}
	return format[:end]
}

// uses reports whether a format has a directive with one of the letters.
func uses(format, letters string) bool {
	for format != "" {
		token := leadingToken(format)
		if len(token) == 2 && strings.Contains(letters, token[1:]) {
			return true
		}
		format = format[len(token):]
	}
	return false
}
