// Package architecture has only tests. They hold the packages to their layers, and docs/design.md to the code.
package architecture
