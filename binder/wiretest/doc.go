// Package wiretest has no code of its own. Its tests run the binder through
// every wire and mode, with the real SDKs talking to bindertest's local providers.
//
// After a deliberate change to what is sent, rewrite the transcripts in testdata
// and read their diff:
//
//	go test ./binder/wiretest -run Golden -update
package wiretest
