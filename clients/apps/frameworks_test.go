package apps

import (
	"os"
	"path/filepath"

	"github.com/toolcrib/toolcrib/binder/bindertest"
	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/testkit"
)

var frameworks = []app{
	framework("langchain", "python", "langchain_agent.py", false),
	framework("pydantic-ai", "python", "pydantic_agent.py", true),
	framework("vercel-ai", "node", "vercel_agent.mjs", true),
}

// framework returns an agent of ours on a framework. It has one tool of its own, and the server's as functions.
// Its program is in testdata, and knows nothing of toolcrib but a base URL.
func framework(name, interpreter, program string, onResponses bool) app {
	return app{
		name: name, doors: []door{proxy}, prefix: "github_", keepsPrefix: onResponses,
		edit: func(path string) []bindertest.Call {
			return []bindertest.Call{call("edit", `{"path":%s,"old":"red","new":"blue"}`, path)}
		},
		configure: func(r *run) {
			r.env = append(r.env, "OPENAI_BASE_URL="+r.url+"/v1", "OPENAI_API_KEY="+apiKey)
			r.write(filepath.Join(r.project, program), string(testkit.Must(os.ReadFile(filepath.Join("testdata", program)))))
			testkit.Check(r, os.Symlink(filepath.Join(os.Getenv(appsVariable), "node_modules"), filepath.Join(r.project, "node_modules")))
		},
		converse: func(r *run, prompts []string) {
			r.exec(interpreter, program, plain.JSON(map[string]any{
				"prompts": prompts, "listing": r.listing(), "calls": r.callLog(), "result": toolResult, "denied": r.prefix + deniedTool,
			}))
		},
	}
}
