package rawclient

// Why a server did not take a request, as a model reads it.
const (
	textVisiting      = "the user has been sent to its page; call again once they have finished there."
	textVisitDeclined = "it needs the user to visit its page, and they declined."
	textVisitFirst    = "it needs the user to visit %s first. It says: %s"
)
