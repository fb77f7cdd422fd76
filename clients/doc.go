// Package clients tests the transport and the proxy with real, unmodified SDKs and agent frameworks, against the
// strict local providers. It is a module of its own, so that the library depends on none of them.
//
// Each file has one client, and the lines that docs/transport.md shows for it.
package clients
