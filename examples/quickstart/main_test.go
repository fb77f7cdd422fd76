package main

import (
	"os"
	"strings"
	"testing"
)

func useStandIn(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"} {
		t.Setenv(name, "")
	}
}

func expect(t *testing.T, prompt string, hybrid bool, wants ...string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), &out, prompt, hybrid); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			t.Errorf("output lacks %q:\n%s", want, &out)
		}
	}
}

func TestStandInFindsAndCallsATool(t *testing.T) {
	useStandIn(t)
	expect(t, "Convert 26.2 miles to kilometers.", false, "stand-in", "advertised  request_tools\n", "units/convert_length", "answer:  42.16", "sending everything")
	expect(t, defaultPrompt, false, "also bound", "answer:  aGVsbG8=\n")
	expect(t, "What is the square root of 1764?", false, "answer:  42\n")
}

func TestTheHybridNeedsNoSearch(t *testing.T) {
	if os.Getenv("TOOLCRIB_MODEL") == "" {
		t.Skip("set TOOLCRIB_MODEL to run the tests that use all-MiniLM-L6-v2")
	}
	useStandIn(t)
	expect(t, defaultPrompt, true, "preload: encoding/base64_encode", "answer:  aGVsbG8=\n", "in 2 requests")
}

func TestRealModelFindsAndCallsATool(t *testing.T) {
	url := os.Getenv("TOOLCRIB_MODEL_URL")
	if url == "" {
		t.Skip("set TOOLCRIB_MODEL_URL to a local model's base URL")
	}
	useStandIn(t)
	t.Setenv("OPENAI_BASE_URL", url)
	t.Setenv("OPENAI_MODEL", "local")
	expect(t, defaultPrompt, false, "searched", "called      base64_encode", "-> aGVsbG8=")
}
