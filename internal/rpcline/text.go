package rpcline

// Why a line cannot be read. A model may be told.
const (
	textTooLong    = "the message is longer than the limit of %d bytes"
	textTooDeep    = "the message nests too deeply, beyond %d levels"
	textNotJSON    = "the line is not JSON"
	textNotMessage = "the line is not a JSON-RPC 2.0 message"
)
