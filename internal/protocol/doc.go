// Package protocol holds what the codecs in its subfolders share. A codec
// translates between one provider protocol's bytes and the types of binder/wire.
// The codecs know nothing of the loop, link no SDK and make no HTTP request.
//
// The Loop's wires, the own-loop helpers and the transport all use the same
// codec. A provider's quirks, its rules for call IDs, its table of models and
// its default mode are written there, and nowhere else.
//
// A reply goes back whole only to its origin. That is one API at one host on
// OpenAI's protocols, all Claude models on Anthropic's, and one model on one
// route on Gemini's. Package fit has the rules for schemas, cause.go those for
// errors, and arguments.go those for calls that a stream repeats.
//
// Every codec has this shape:
//
//	// New picks the mode, unless the target has one, and the model's quirks.
//	func New(target protocol.Target) *Codec
//	func (c *Codec) Wire() (wire.Wire, error)
//
//	// For the Loop. Settings checks the user's options, and returns them as a
//	// request body without tools or messages. Generate writes a request on top of
//	// that, has send deliver it, and reads the reply or stream.
//	func (c *Codec) Settings(body string) (string, error)
//	func (c *Codec) Generate(settings string, req *wire.Request, send protocol.Send) (wire.Response, error)
//
//	// For an app that keeps its own messages. See [Rewriter].
//	func ReadRequest(body string) (*protocol.AppRequest, error)
//	func ReadTools(list string) (*protocol.AppTools, error)
//	func (c *Codec) ReplaceResult(m wire.Message, r wire.Result) (wire.Message, error)
//	func (c *Codec) Rewrite(app *protocol.AppRequest, tools *protocol.AppTools, plan *wire.Request) (protocol.Rewritten, error)
//
// In each, codec.go has the constructor and the settings, models.go the quirks,
// app.go reads an app's request, request.go writes any request, and reply.go and
// stream.go read the answer. Generate and Rewrite share one writer.
package protocol
