package bindertest

import (
	"fmt"
	"slices"
	"sync/atomic"
)

// A Script plays the model. It is called once for each request that is accepted, retries
// included, and concurrently if requests are concurrent. It must not modify the Prompt.
type Script func(Prompt) Reply

// Replies returns a Script that gives the replies in order. After the last, each request
// fails with an error that clients do not retry. The Script is safe for concurrent use.
func Replies(replies ...Reply) Script {
	replies = slices.Clone(replies)
	var asked atomic.Int64
	return func(Prompt) Reply {
		n := int(asked.Add(1))
		if n > len(replies) {
			return Reply{
				Fault: FaultRejected,
				Text:  fmt.Sprintf("bindertest: the script ran out: this is request %d, and it has replies for %d", n, len(replies)),
			}
		}
		return replies[n-1]
	}
}

// Say returns a Reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a Reply that calls one tool.
func Use(name, argumentsJSON string) Reply {
	return Reply{Calls: []Call{{Name: name, Arguments: argumentsJSON}}}
}
