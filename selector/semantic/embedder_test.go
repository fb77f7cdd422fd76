package semantic_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	openai "github.com/sashabaranov/go-openai"

	"github.com/toolcrib/toolcrib/internal/testkit"
	"github.com/toolcrib/toolcrib/selector/semantic"
)

func TestBatchesShrinkToWhatTheEndpointTakes(t *testing.T) {
	var texts []string
	var want [][]float32
	for i := range 32 {
		texts, want = append(texts, strconv.Itoa(i)), append(want, []float32{float32(i)})
	}
	for _, status := range []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			var req openai.EmbeddingRequestStrings
			if json.NewDecoder(r.Body).Decode(&req) != nil || len(req.Input) > 10 || slices.Contains(req.Input, "bad") {
				http.Error(w, "No.", status)
				return
			}
			fmt.Fprintf(w, `{"data": [{"embedding": [%s]}]}`, strings.Join(req.Input, `]}, {"embedding": [`))
		}))
		t.Cleanup(server.Close)
		config := openai.DefaultConfig(testKey)
		config.BaseURL = server.URL
		embedder := semantic.OpenAI(config, "local")
		testkit.Equal(t, testkit.Must(embedder.Embed(t.Context(), texts)), want)

		_, err := embedder.Embed(t.Context(), []string{"1", "bad"})
		testkit.Contains(t, err, strconv.Itoa(status))

		requests.Store(0)
		testkit.Equal(t, testkit.Must(embedder.Embed(t.Context(), texts)), want)
		testkit.Equal(t, requests.Load(), 4, "requests, once the limit is known")
	}
}

func TestTheKeyDoesNotFollowARedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	_, err := endpoint(t, func(w http.ResponseWriter) bool {
		w.Header().Set("Location", other.URL)
		w.WriteHeader(http.StatusTemporaryRedirect)
		return true
	}).Embed(t.Context(), []string{"a"})
	testkit.Contains(t, err, "redirects to "+other.URL)
}
