package wiretest_test

import (
	"cmp"
	"context"
	"net/http"
	"testing"

	"github.com/sashabaranov/go-openai"
	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/geminiwire"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var (
	gemini = target{"gemini", "gemini-3.6-flash", binder.ModeAppend}
	// vertex is on Vertex AI, which the form of its name tells connectGemini. Its calls have no IDs.
	vertex = target{"gemini", "publishers/google/models/gemini-3-pro-preview", binder.ModeDispatch}
)

func (w target) connectGemini(url string, client openai.HTTPDoer, retries int) binder.Model {
	config := genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: apiKey,
		HTTPClient: &http.Client{Transport: transport{client}}, HTTPOptions: genai.HTTPOptions{BaseURL: url},
	}
	if standard, ok := client.(*http.Client); ok {
		config.HTTPClient = standard
	}
	if w.model == vertex.model {
		config.Backend = genai.BackendVertexAI
	}
	sdk, _ := genai.NewClient(context.Background(), &config) // without a client, the model reports an error
	return geminiwire.New(sdk, w.model, &geminiwire.Options{Mode: w.mode, MaxRetries: cmp.Or(retries, -1)})
}

// A transport lets the SDK, which takes only an http.Client, send through any client.
type transport struct{ openai.HTTPDoer }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) { return t.Do(req) }

func FuzzGeminiBody(f *testing.F)   { fuzz(f, gemini, false) }
func FuzzGeminiStream(f *testing.F) { fuzz(f, gemini, true) }

func TestGeminiReplyThatIsBrokenOffIsContinuedAsOne(t *testing.T) {
	each(t, []target{gemini, vertex}, func(t *testing.T, a *agent) {
		reply := a.send(message("+a"), failing(thinking(bindertest.Say("Well, ")), bindertest.FaultPause), a.use("a", 1))
		testkit.Equal(t, reply.Steps, 2, "steps")
		testkit.Equal(t, a.ran, []string{"a v1 1"}, "calls")
		testkit.Equal(t, a.last().Prompt.Messages[1].Text, "Well, ", "text before the call")
	})
}

func TestNoCallRunsAfterAGeminiFinishThatIsNoSuccess(t *testing.T) {
	each(t, []target{gemini, vertex}, func(t *testing.T, a *agent) {
		for fault, want := range map[bindertest.Fault]binder.Fault{
			bindertest.FaultSchemaFailed: binder.FaultMalformed,
			bindertest.FaultUnknownStop:  binder.FaultMalformed,
			bindertest.FaultPolicy:       binder.FaultRefused,
		} {
			_, err := a.try(message("+a"), failing(a.use("a", 1), fault))
			wantFault(t, err, want)
		}
		a.send(message("+a"), a.use("a", 2))
		testkit.Equal(t, a.ran, []string{"a v1 2"}, "calls")
	})
}
