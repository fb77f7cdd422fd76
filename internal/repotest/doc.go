// Package repotest checks the repository itself: its docs and its imports.
package repotest
