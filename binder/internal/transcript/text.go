package transcript

// TextSkipped returns what the model reads in place of the oldest messages. summary may be empty.
func TextSkipped(summary string) string {
	if summary == "" {
		return "(Earlier messages were removed.)"
	}
	return "Summary of the conversation so far:\n" + summary
}
