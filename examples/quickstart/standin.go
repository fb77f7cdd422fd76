package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolcrib/toolcrib/binder/bindertest"
)

// standIn plays a model by rote: unless tools were preloaded, it searches for the prompt.
// It calls the best tool with values picked from the prompt, and repeats the result.
func standIn(p bindertest.Prompt) bindertest.Reply {
	prompt, last := p.Messages[0].Text, p.Messages[len(p.Messages)-1]
	switch {
	case len(last.Results) == 0 && len(p.Tools) == 1:
		return bindertest.Use("request_tools", `{"operation":`+encode(prompt)+`}`)
	case len(last.Results) > 0 && last.Results[0].Name != "request_tools":
		return bindertest.Say(last.Results[0].Text)
	case len(p.Tools) == 1:
		return bindertest.Say("I found no tool for that.")
	}
	return bindertest.Use(p.Tools[1].Name, arguments(string(p.Tools[1].Schema), prompt))
}

var (
	number = regexp.MustCompile(`-?\d+(\.\d+)?`)
	quoted = regexp.MustCompile(`["']([^"']+)["']`)
	unit   = regexp.MustCompile(`(?:\d|\bto|\bin) +(?:degrees )?([A-Za-z/]+)`)
)

// arguments fills a schema's properties, in order, with the prompt's numbers,
// and with its quoted phrases or else the words that look like units.
func arguments(schema, prompt string) string {
	var numbers []float64
	for _, text := range number.FindAllString(prompt, -1) {
		n, _ := strconv.ParseFloat(text, 64)
		numbers = append(numbers, n)
	}
	var words []string
	for _, m := range slices.Concat(quoted.FindAllStringSubmatch(prompt, -1), unit.FindAllStringSubmatch(prompt, -1)) {
		words = append(words, m[1])
	}
	var members []string
	for name, property := range gjson.Get(schema, "properties").ForEach {
		value := ""
		switch kind := property.Get("type").Str; {
		case kind == "string" && len(words) > 0:
			value, words = encode(words[0]), words[1:]
		case kind == "array" && len(numbers) > 0:
			value, numbers = encode(numbers), nil
		case (kind == "number" || kind == "integer") && len(numbers) > 0:
			value, numbers = encode(numbers[0]), numbers[1:]
		default:
			continue
		}
		members = append(members, name.Raw+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func encode[T string | float64 | []float64](value T) string {
	text, _ := json.Marshal(value) // Strings and finite numbers can always be encoded.
	return string(text)
}
