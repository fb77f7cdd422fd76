package main

// This file is a small company's services, as tools. Every record has an opaque ID, which a model can only learn by looking it up.

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/catalog"
)

// companyRecords names the records of each kind.
var companyRecords = map[string][]string{
	"server":   {"web-1", "web-2", "db-main", "staging"},
	"volume":   {"backups", "uploads", "scratch"},
	"firewall": {"office-only", "public-web"},
	"customer": {"Acme Corp", "Globex", "Initech"},
	"invoice":  {"March hosting", "April consulting", "May licences"},
	"plan":     {"Starter", "Business", "Enterprise"},
	"ticket":   {"Login page times out", "Wrong VAT on receipt", "Export to CSV fails"},
	"agent":    {"Priya", "Tomas", "Wen"},
	"channel":  {"general", "incidents", "sales"},
	"user":     {"Marta", "Oliver", "Kenji"},
	"event":    {"Sprint review", "Budget meeting", "Team lunch"},
	"room":     {"Aquarium", "Library", "Loft"},
	"file":     {"Roadmap", "Old price list", "Contract draft"},
	"folder":   {"Archive", "Legal", "Marketing"},
	"project":  {"storefront", "mobile-app"},
	"pipeline": {"nightly build", "release candidate"},
}

// A companyTool either finds the records of a kind, or acts. A parameter that ends in _id takes the ID of a record.
type companyTool struct{ id, description, parameters, finds string }

var companyTools = []companyTool{
	{"cloud/list_servers", "List the servers of the account.", "", "server"},
	{"cloud/list_volumes", "List block storage volumes.", "", "volume"},
	{"cloud/list_firewalls", "List firewalls.", "", "firewall"},
	{"cloud/reboot_server", "Reboot a server gracefully.", "server_id", ""},
	{"cloud/power_off_server", "Cut the power to a server.", "server_id", ""},
	{"cloud/resize_server", "Change a server's size.", "server_id size", ""},
	{"cloud/create_snapshot", "Take a snapshot of a volume.", "volume_id", ""},
	{"cloud/attach_volume", "Attach a volume to a server.", "volume_id server_id", ""},
	{"cloud/apply_firewall", "Apply a firewall to a server.", "firewall_id server_id", ""},
	{"cloud/delete_volume", "Delete a volume for good.", "volume_id", ""},
	{"billing/search_customers", "Search customers by name.", "query", "customer"},
	{"billing/list_invoices", "List recent invoices.", "", "invoice"},
	{"billing/list_plans", "List the plans on sale.", "", "plan"},
	{"billing/refund_invoice", "Refund a paid invoice in full.", "invoice_id", ""},
	{"billing/void_invoice", "Void an unpaid invoice.", "invoice_id", ""},
	{"billing/send_reminder", "Email a payment reminder for an invoice.", "invoice_id", ""},
	{"billing/create_subscription", "Subscribe a customer to a plan.", "customer_id plan_id", ""},
	{"billing/update_customer_email", "Change a customer's billing email.", "customer_id email", ""},
	{"billing/add_credit", "Add credit to a customer's balance.", "customer_id amount", ""},
	{"helpdesk/search_tickets", "Search support tickets by keyword.", "query", "ticket"},
	{"helpdesk/list_agents", "List support agents.", "", "agent"},
	{"helpdesk/close_ticket", "Mark a ticket as solved.", "ticket_id", ""},
	{"helpdesk/assign_ticket", "Assign a ticket to an agent.", "ticket_id agent_id", ""},
	{"helpdesk/set_priority", "Set a ticket's priority.", "ticket_id priority", ""},
	{"helpdesk/add_note", "Add an internal note to a ticket.", "ticket_id text", ""},
	{"chat/list_channels", "List the workspace's channels.", "", "channel"},
	{"chat/find_user", "Find a member of the workspace by name.", "name", "user"},
	{"chat/post_message", "Post a message in a channel.", "channel_id text", ""},
	{"chat/send_direct_message", "Send a private message to a member.", "user_id text", ""},
	{"chat/invite_to_channel", "Invite a member to a channel.", "channel_id user_id", ""},
	{"chat/set_topic", "Set a channel's topic.", "channel_id topic", ""},
	{"chat/archive_channel", "Archive a channel.", "channel_id", ""},
	{"calendar/list_events", "List upcoming events.", "", "event"},
	{"calendar/list_rooms", "List meeting rooms.", "", "room"},
	{"calendar/cancel_event", "Cancel an event and tell its guests.", "event_id", ""},
	{"calendar/reschedule_event", "Move an event to another time.", "event_id start", ""},
	{"calendar/book_room", "Reserve a room for an event.", "event_id room_id", ""},
	{"drive/search_files", "Search files by title.", "query", "file"},
	{"drive/list_folders", "List folders.", "", "folder"},
	{"drive/move_file", "Move a file into a folder.", "file_id folder_id", ""},
	{"drive/share_file", "Share a file with an email address.", "file_id email", ""},
	{"drive/rename_file", "Give a file a new title.", "file_id title", ""},
	{"drive/trash_file", "Put a file in the trash.", "file_id", ""},
	{"ci/list_projects", "List code projects.", "", "project"},
	{"ci/list_pipelines", "List recent pipelines.", "", "pipeline"},
	{"ci/retry_pipeline", "Run a failed pipeline again.", "pipeline_id", ""},
	{"ci/cancel_pipeline", "Stop a running pipeline.", "pipeline_id", ""},
	{"ci/create_tag", "Create a tag in a project.", "project_id tag", ""},
}

// A company remembers what has been done to it. It is not safe for concurrent use.
type company struct {
	// done has each action once, as the tool's name and the records that it was given.
	done map[string]bool
}

func (c *company) catalog() (*catalog.Catalog, error) {
	b := catalog.NewBuilder()
	for _, t := range companyTools {
		source, name, _ := strings.Cut(t.id, "/")
		b.Import(source, catalog.Tool{Name: name, Description: t.description, Schema: t.schema(),
			Handler: func(_ context.Context, arguments json.RawMessage) (catalog.Result, error) {
				if t.finds != "" {
					return catalog.TextResult(recordsOf(t.finds)), nil
				}
				return c.act(name, strings.Fields(t.parameters), arguments)
			}})
	}
	return b.Build()
}

func (t companyTool) schema() json.RawMessage {
	var properties, required []string
	for name := range strings.FieldsSeq(t.parameters) {
		properties, required = append(properties, fmt.Sprintf(`%q:{"type":"string"}`, name)), append(required, fmt.Sprintf("%q", name))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s]}`, strings.Join(properties, ","), strings.Join(required, ","))
}

func recordID(name string) string { return fmt.Sprintf("%05x", crc32.ChecksumIEEE([]byte(name))>>12) }

// recordsOf lists every record of a kind. A search ignores its words, since the records are few.
func recordsOf(kind string) string {
	var records []string
	for _, name := range companyRecords[kind] {
		records = append(records, fmt.Sprintf(`{"id":%q,"name":%q}`, recordID(name), name))
	}
	return "[" + strings.Join(records, ",") + "]"
}

func (c *company) act(action string, parameters []string, arguments json.RawMessage) (catalog.Result, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &values); err != nil {
		return catalog.Result{}, err
	}
	for _, parameter := range parameters {
		kind, isID := strings.CutSuffix(parameter, "_id")
		if !isID {
			continue
		}
		id := strings.Trim(string(values[parameter]), `"`)
		i := slices.IndexFunc(companyRecords[kind], func(name string) bool { return recordID(name) == id })
		if i < 0 {
			return catalog.Result{}, catalog.Errorf("404: no %s has the ID %q. Do not ask the user. Call the tool that lists or searches %[1]ss, and try again.", kind, id)
		}
		action += ", " + companyRecords[kind][i]
	}
	c.done[action] = true
	return catalog.TextResult(`{"ok":true}`), nil
}
