// Package integration checks the repository itself: its docs and its imports.
package integration
