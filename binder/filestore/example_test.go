package filestore_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/binder/filestore"
)

// Each round could be another process: it loads the conversation, and goes on with it.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, path := context.Background(), filepath.Join(dir, "chat.json")
	model := bindertest.NewModel(bindertest.Replies(bindertest.Say("Hello."), bindertest.Say("Welcome back.")))

	for range 2 {
		loop := binder.Loop{Model: model, Store: filestore.New(path)}
		var conv binder.Conversation
		if err := conv.Load(ctx, loop.Store); err != nil {
			panic(err)
		}
		reply, err := loop.Run(ctx, &conv, "Hi.")
		fmt.Println(conv.Revision(), reply.Text, err)
	}
	// Output:
	// 1 Hello. <nil>
	// 2 Welcome back. <nil>
}
