package main

// The article does not print its tools or prompts. These are model-written, to its description and sizes.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/toolcrib/toolcrib/catalog"
)

// The system prompt, and the stand-ins for results and answers, are the same for every arm. Their lengths
// bring a run with eight tools near the 818 tokens that the article was billed.
const (
	systemPrompt = "You are a helpful assistant. Use a tool when the request needs one, and otherwise answer directly."
	toolResult   = `{"status":"ok","items":[{"id":101,"title":"Login fails after a password reset","state":"open","updated":"2026-08-30"},` +
		`{"id":102,"title":"Checkout times out under load","state":"open","updated":"2026-08-31"}]}`
	finalAnswer = "Here is what I found. There are two open items. The first, number 101, says that login fails after a " +
		"password reset, and was last updated on 30 August. The second, number 102, says that checkout times out under " +
		"load, and was updated a day later. Neither has been closed yet. Tell me if you would like the details of either one."
)

// A smallTool takes one string.
type smallTool struct{ source, name, description, parameter string }

var domainTools = []smallTool{
	{"github", "search_issues", "Search GitHub issues in a repository by keyword.", "query"},
	{"github", "get_file_contents", "Read the contents of a file in a GitHub repository.", "path"},
	{"jira", "search_tickets", "Search Jira tickets by text, status or assignee.", "query"},
	{"jira", "create_ticket", "Create a new ticket in Jira with the given title.", "title"},
	{"database", "run_query", "Run a read-only SQL query on the PostgreSQL database.", "sql"},
	{"database", "describe_table", "List the columns of a table in the PostgreSQL database.", "table"},
	{"slack", "post_message", "Post a message to the team's Slack channel.", "text"},
	{"slack", "search_messages", "Search the history of Slack messages by keyword.", "query"},
}

func filler(n int) smallTool {
	return smallTool{"inventory", fmt.Sprintf("inventory_lookup_%03d", n), fmt.Sprintf("Look up the warehouse bin for a SKU in zone %03d.", n), "sku"}
}

// articleCatalog returns the eight domain tools, padded with fillers to size.
func articleCatalog(size int) (*catalog.Catalog, error) {
	b := catalog.NewBuilder()
	for i := range size {
		t := filler(i - len(domainTools) + 1)
		if i < len(domainTools) {
			t = domainTools[i]
		}
		b.Add(t.source, catalog.Tool{
			Name: t.name, Description: t.description,
			Schema: fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:{"type":"string"}},"required":[%[1]q]}`, t.parameter),
			Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
				return catalog.TextResult(toolResult), nil
			},
		})
	}
	return b.Build()
}

// A prompt is a user's message, and the ID of the tool that it needs, if any.
type prompt struct{ text, tool string }

// articlePrompts are six that need a tool and two that do not.
var articlePrompts = []prompt{
	{"Find open GitHub issues about login failures.", "github/search_issues"},
	{"Read the file src/Program.cs from the GitHub repository.", "github/get_file_contents"},
	{"Search Jira for tickets about the checkout timeout.", "jira/search_tickets"},
	{"Create a Jira ticket titled \"Upgrade the payment SDK\".", "jira/create_ticket"},
	{"Query the PostgreSQL database for the number of orders placed yesterday.", "database/run_query"},
	{"Post a Slack message saying that the deploy has finished.", "slack/post_message"},
	{"Explain how a hash table works.", ""},
	{"Write a haiku about compilers.", ""},
}

// heldOutPrompts check the wording of request_tools, which is not tuned on them. Each tool has one prompt that
// names its system and one that is less direct.
var heldOutPrompts = []prompt{
	{"Are there any GitHub issues that mention a memory leak?", "github/search_issues"},
	{"Has anyone reported the dark mode crash in our repo's issues?", "github/search_issues"},
	{"Show me README.md from GitHub.", "github/get_file_contents"},
	{"What is in the file config/app.yaml in our repository?", "github/get_file_contents"},
	{"Which Jira tickets are assigned to Dana?", "jira/search_tickets"},
	{"Look for existing tickets on the invoice export.", "jira/search_tickets"},
	{"Open a new Jira ticket: the signup page is slow.", "jira/create_ticket"},
	{"File a ticket to renew the TLS certificate.", "jira/create_ticket"},
	{"Run SELECT count(*) FROM users on Postgres.", "database/run_query"},
	{"How many customers in our database signed up this week?", "database/run_query"},
	{"What columns does the PostgreSQL table invoices have?", "database/describe_table"},
	{"Describe the payments table.", "database/describe_table"},
	{"Send \"Standup moves to 10:30\" to Slack.", "slack/post_message"},
	{"Tell the team channel that the build is green again.", "slack/post_message"},
	{"Search Slack for messages about the offsite.", "slack/search_messages"},
	{"Did anyone mention the outage in our chat history?", "slack/search_messages"},
	{"Write a limerick about a cat.", ""},
	{"What is the difference between TCP and UDP?", ""},
	{"Explain what a database index is.", ""},
	{"Translate \"good morning\" into French.", ""},
	{"Give me two tips for writing a good bug report.", ""},
	{"Thanks, that is all for today.", ""},
}
