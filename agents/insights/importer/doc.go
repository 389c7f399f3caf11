// Package importer brings the indices that the Insights archiver wrote into a coldgraph archive.
package importer
