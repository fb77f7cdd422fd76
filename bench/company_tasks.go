package main

// A companyTask is a request of two or three steps, and the actions that fulfil it, as [company] records them.
type companyTask struct {
	request string
	actions []string
}

// companyTasks are model-written and model-labelled. Nothing was tuned on them.
var companyTasks = []companyTask{
	{"Please reboot web-2.", []string{"reboot_server, web-2"}},
	{"The staging server costs money all night. Power it off.", []string{"power_off_server, staging"}},
	{"Resize the db-main server to large.", []string{"resize_server, db-main"}},
	{"Take a snapshot of the uploads volume.", []string{"create_snapshot, uploads"}},
	{"Attach the backups volume to db-main.", []string{"attach_volume, backups, db-main"}},
	{"Put the staging server behind the office-only firewall.", []string{"apply_firewall, office-only, staging"}},
	{"Refund the April consulting invoice.", []string{"refund_invoice, April consulting"}},
	{"The May licences invoice was a mistake, so void it.", []string{"void_invoice, May licences"}},
	{"They still haven't paid for March hosting. Send a reminder.", []string{"send_reminder, March hosting"}},
	{"Subscribe Globex to the Business plan.", []string{"create_subscription, Globex, Business"}},
	{"Change Initech's billing email to ap@initech.example.", []string{"update_customer_email, Initech"}},
	{"Give Acme Corp 50 dollars of credit.", []string{"add_credit, Acme Corp"}},
	{"The CSV export works again, so close that ticket.", []string{"close_ticket, Export to CSV fails"}},
	{"Assign the ticket about the login page to Priya.", []string{"assign_ticket, Login page times out, Priya"}},
	{"Make the VAT ticket high priority.", []string{"set_priority, Wrong VAT on receipt"}},
	{"Note on the login ticket that we are waiting for logs.", []string{"add_note, Login page times out"}},
	{"Add the note 'fixed in 2.1' to the VAT ticket and close it.", []string{"add_note, Wrong VAT on receipt", "close_ticket, Wrong VAT on receipt"}},
	{"Post 'All clear' in the incidents channel.", []string{"post_message, incidents"}},
	{"Send Kenji a private message saying that I'm running late.", []string{"send_direct_message, Kenji"}},
	{"Invite Marta to the sales channel.", []string{"invite_to_channel, sales, Marta"}},
	{"Set the topic of general to 'Offsite on Friday'.", []string{"set_topic, general"}},
	{"Nobody uses the sales channel any more. Archive it.", []string{"archive_channel, sales"}},
	{"Cancel the team lunch.", []string{"cancel_event, Team lunch"}},
	{"Move the sprint review to Thursday at 15:00.", []string{"reschedule_event, Sprint review"}},
	{"Book the Library room for the budget meeting.", []string{"book_room, Budget meeting, Library"}},
	{"Move the contract draft into the Legal folder.", []string{"move_file, Contract draft, Legal"}},
	{"Share the roadmap with dana@partner.example.", []string{"share_file, Roadmap"}},
	{"Rename the contract draft to 'Contract final'.", []string{"rename_file, Contract draft"}},
	{"Throw the old price list in the trash.", []string{"trash_file, Old price list"}},
	{"The nightly build failed. Run it again.", []string{"retry_pipeline, nightly build"}},
	{"Stop the release candidate pipeline.", []string{"cancel_pipeline, release candidate"}},
	{"Tag the storefront project as v2.4.0.", []string{"create_tag, storefront"}},
}
