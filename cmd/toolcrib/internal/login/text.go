package login

// The user reads these in a warning, and a model in the result of a call.
const (
	textSignIn      = "it needs an OAuth sign-in; the user can run: %s"
	textExpired     = "its OAuth sign-in has expired; the user can run: %s"
	textMoreScopes  = "it needs more permissions than its OAuth sign-in gave; the user can run: %s"
	textCredentials = "HTTP 401 Unauthorized; it needs a valid key in its headers or, if it uses OAuth, the user can run: %s"
)
