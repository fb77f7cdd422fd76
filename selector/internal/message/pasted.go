package message

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

// maxLineBytes is how much of a line is looked at to tell who wrote it.
const maxLineBytes = 200

var (
	// logLine matches a line that only a program writes.
	logLine = lazy.Regexp(`^\W*(?:` + strings.Join([]string{
		`(?:\S+ +){0,3}\S*\d:\d\d:\d\d`, // a time to the second
		`(?:\S+ +){0,3}\W*(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|ERR|FATAL|CRITICAL|FAIL)\b`,
		`(?:panic|fatal|error|warning|Caused by|[\w.]+(?:Error|Exception))(?:\[\w+\]| error)?:`,
		`goroutine \d|created by \S+\.|Traceback \(|Exception in thread|File ".*", line \d|at \S+ ?\(.*\)\s*$`,
		`(?:at )?\S+\.\w+:\d+`, // a place in a file
		`\w+=\S.* \w+=\S`,      // keys and values
	}, "|") + `)`)
	// codeLine matches a line that looks like code or data, though a person might write one such line in a request.
	codeLine = lazy.Regexp(`^(?:\t| {2,})\s*[^\s\d*•-]|[{}\[\]],?\s*$|\w\(.*\)[;:]?\s*$|:=|^\s*(?:"[^"]*":|//|\$ |@@ )`)
)

// cutPasted returns the lines of a text that are code or a program's output, and what is left without them.
func cutPasted(text string) (rest string, pasted []string) {
	text, pasted = cutFences(text)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) == 1 {
		return text, pasted
	}
	// A line is pasted if it is surely a program's, or if it may be and another that may be is near it.
	sure, likely := make([]bool, len(lines)), make([]bool, len(lines))
	for i, line := range lines {
		line = line[:min(len(line), maxLineBytes)]
		sure[i] = logLine().MatchString(line)
		likely[i] = sure[i] || codeLine().MatchString(line)
	}
	at := func(i int) bool { return i >= 0 && i < len(lines) && likely[i] }
	var kept []string
	for i, line := range lines {
		if sure[i] || at(i) && (at(i-2) || at(i-1) || at(i+1) || at(i+2)) || at(i-1) && at(i+1) {
			pasted = append(pasted, line)
		} else {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n"), pasted
}

// cutFences cuts out fenced code. The name of its language stays, since "run this" says little without "sql".
func cutFences(text string) (rest string, code []string) {
	var kept strings.Builder
	for i, part := range strings.Split(text, "```") {
		language, body, isBlock := strings.Cut(part, "\n")
		if i%2 == 0 || !isBlock {
			kept.WriteString(part)
			continue
		}
		if !strings.Contains(strings.TrimSpace(language), " ") {
			kept.WriteString(" " + language + "\n")
		}
		code = append(code, body)
	}
	return kept.String(), code
}
