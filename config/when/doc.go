// Package when reads time as people and databases write it. No result depends on the host's time zone.
//
// ParseDate, ParseRange and ParseAge read what people type in settings, flags and requests. A Reader reads the time
// property of a node or a relationship. What it reads as old may be deleted, so it calls a value unreadable rather than
// take a recent time for an old one.
package when
