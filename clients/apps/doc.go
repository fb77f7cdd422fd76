// Package apps runs real coding agents and frameworks, unmodified, through each of toolcrib's doors. The model is a
// script behind the strict local providers, and the MCP server has GitHub's 117 tools and only notes their calls.
//
// The tests need Linux and the outside data, and run only if TOOLCRIB_APPS is set:
//
//	TOOLCRIB_APPS=$(../.ci/install-apps) go test -v -timeout 1h ./apps -turns 10
//
// Each app gets an empty environment, a fresh home folder and a made-up key, in a network namespace that has only
// the loopback interface.
package apps
