package binder

import "github.com/toolcrib/toolcrib/binder/wire"

// The types of a history. Package [wire] declares and describes them.
type (
	// A Message is one entry of a history.
	Message = wire.Message
	// A Role says what a [Message] holds.
	Role = wire.Role
	// A Call is a model's request to run a tool.
	Call = wire.Call
	// A Result answers a [Call].
	Result = wire.Result
	// A Change is something that the model is told about its tools.
	Change = wire.Change
	// A ChangeKind says what a [Change] does.
	ChangeKind = wire.ChangeKind
	// Native is a reply as its provider wrote it.
	Native = wire.Native
)

// The types of a request. Package [wire] declares and describes them.
type (
	// A Model translates to and from one provider's API.
	Model = wire.Model
	// A Wire is what the binder must know about a model to plan its requests.
	Wire = wire.Wire
	// A Mode is a way for tool changes to reach a model.
	Mode = wire.Mode
	// A Request is a history planned for one [Wire].
	Request = wire.Request
	// A Turn is a message as it is to be sent.
	Turn = wire.Turn
	// A Response is a model's answer to one [Request].
	Response = wire.Response
	// Usage counts tokens, in the same way for every provider.
	Usage = wire.Usage
	// A BreakReason says why a request does not repeat the one before.
	BreakReason = wire.BreakReason
	// A ModelError reports a request that failed.
	ModelError = wire.ModelError
	// A Fault is a way for a request to fail.
	Fault = wire.Fault
)

// The values of [wire.Role].
const (
	RoleUser      = wire.RoleUser
	RoleAssistant = wire.RoleAssistant
	RoleTool      = wire.RoleTool
	RoleChange    = wire.RoleChange
)

// The values of [wire.ChangeKind].
const (
	ChangeAdd    = wire.ChangeAdd
	ChangeRemove = wire.ChangeRemove
	ChangeNotice = wire.ChangeNotice
	ChangeNote   = wire.ChangeNote
)

// The values of [wire.Mode].
const (
	ModePositional = wire.ModePositional
	ModeDeferred   = wire.ModeDeferred
	ModeAppend     = wire.ModeAppend
	ModeDispatch   = wire.ModeDispatch
	ModeAllowed    = wire.ModeAllowed
)

// The values of [wire.BreakReason].
const (
	BreakTools   = wire.BreakTools
	BreakSystem  = wire.BreakSystem
	BreakHistory = wire.BreakHistory
	BreakModel   = wire.BreakModel
)

// The values of [wire.Fault].
const (
	FaultUnavailable = wire.FaultUnavailable
	FaultRejected    = wire.FaultRejected
	FaultMalformed   = wire.FaultMalformed
	FaultStalled     = wire.FaultStalled
	FaultEmpty       = wire.FaultEmpty
	FaultRefused     = wire.FaultRefused
	FaultTruncated   = wire.FaultTruncated
)

var (
	// ErrContextFull is in the [ModelError] of a request that is too long for the model.
	ErrContextFull = wire.ErrContextFull
	// ErrImageRefused is in the [ModelError] of a request with an image that the provider does not take.
	ErrImageRefused = wire.ErrImageRefused
)
