// Package mcpsource makes MCP servers a live part of a catalog.
//
// Start with [ReadConfig], which reads the file in which other MCP clients list
// their servers, or write the [Server] values in code. [Connect] starts them all
// and returns a [Set], which is a [catalog.Provider]:
//
//	servers, err := mcpsource.ReadConfig("mcp.json")
//	...
//	set, err := mcpsource.Connect(ctx, servers, nil)
//	...
//	defer set.Close()
//	tools := requesttools.New(set, nil)
//
// Each server's tools are imported under its name as their source, and follow
// its list as it changes. A server that is down keeps its last tools, is marked
// unavailable and is tried again with back-off. A call that is lost is never
// sent again. [Set.Update] applies an edited configuration.
//
// A tool needs approval unless it declares readOnlyHint: true or
// destructiveHint: false. See [Server.AutoApprove] and [Server.RequireApproval].
// A server cannot soften those hints while the set runs.
//
// [Set.Prompts] and [Set.Resources] give what servers offer besides tools, and
// [WithCaller] lets them put questions to the user.
//
// A tool that is only for an app's page is left out. Schemas keep their key order and digits, except through
// [Server.Session] or a kind of transport that is your own. [catalog.Result.MCP] has a result as the server wrote it, and
// [catalog.WithProgress] gets its progress.
package mcpsource
