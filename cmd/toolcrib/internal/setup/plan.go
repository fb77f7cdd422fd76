// Package setup puts an app's MCP servers behind "toolcrib serve", and takes them out again.
//
// A survey reads the app's files. Each list of servers in them then becomes a move: its entries go to a file of
// toolcrib's own, the app's rules for them become guards there, and an entry for toolcrib takes their place.
// That file is among the user's settings and not in the project, since entries may hold secrets, and since an agent
// that could edit it could lift its own guards.
//
// These rules are read. Deny becomes exclude, ask becomes requireApproval, and allow becomes autoApprove.
//
//   - Claude Code: the permissions of the user, the administrator and every project that it knows.
//   - Codex: the tool lists and approval modes in each entry.
//   - Gemini CLI: tools, trust, mcp.allowed and the policy files.
//   - OpenCode: permission and tools, of the user and of this project.
//   - Any other file: the guards that package mcpsource reads in it, and alwaysAllow.
//
// One project's rule for a server that all projects share holds everywhere if it restricts, and is left out if it allows.
// A server that is switched off, or whose name is in two scopes, stays where it is. Nothing is changed if there is a rule
// about arguments or modes, an exception to a deny pattern, or a hook or agent that is about a server's tools.
// A hook for every tool may be one, so it counts unless [Options].IgnoreHooks is set. Hooks are read in the app's settings,
// in its plugins or extensions, and in Claude Code's agents, skills and commands.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Options say what to move.
type Options struct {
	// Command is the path of toolcrib.
	Command string
	// Keep names servers to leave where they are.
	Keep []string
	// IgnoreHooks says that the hooks which may see the servers' tools guard none of them. One that names a server still counts.
	IgnoreHooks bool
}

// A Plan is a change that has not been made yet.
type Plan struct {
	// Changes describe it line by line, and are empty if there is nothing to do. Notes say what else the user should
	// know. Neither shows a value from a server's entry.
	Changes, Notes []string

	// hooks describe those that may be guards of the servers' tools.
	hooks []string
	// steps write the files, in an order in which a failure loses no server.
	steps []func() error
}

// Apply makes the change.
func (p *Plan) Apply() error {
	for _, step := range p.steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) changef(format string, args ...any) {
	p.Changes = append(p.Changes, fmt.Sprintf(format, args...))
}

func (p *Plan) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); note != "" && !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// Move plans to put the servers of an app, or of one file, behind toolcrib. If that has been done before, it plans
// for the servers and rules that are new. It fails if a guard would be lost.
func Move(target string, opts Options) (*Plan, error) {
	a, s, err := surveyOf(target)
	if err != nil {
		return nil, err
	}
	plan := new(Plan)
	var found []string
	var problems []error
	// The innermost scope goes first, and so gets the plain name for its entry.
	for _, sc := range slices.Backward(s.scopes) {
		servers := serversIn(s.open(sc.path), sc.list)
		if !s.moves(sc) || len(servers) == 0 {
			continue
		}
		found = append(found, servers...)
		m := &move{app: a, survey: s, scope: sc, opts: opts, plan: plan, from: s.open(sc.path)}
		problems = append(problems, m.run())
	}
	for _, name := range opts.Keep {
		if !slices.Contains(found, name) {
			return nil, fmt.Errorf("--keep names %q, which is not among the servers %q", name, found)
		}
	}
	if err := errors.Join(append(problems, s.err)...); err != nil {
		return nil, fmt.Errorf("%w\nNothing was changed. Mend that, or leave a server where it is with --keep NAME", err)
	} else if len(found) == 0 {
		return nil, fmt.Errorf("found no MCP servers of %s", cmp.Or(s.given, a.title+" for this folder"))
	}
	if err := plan.checkHooks(opts); err != nil {
		return nil, err
	}
	for _, f := range s.files {
		plan.steps = append(plan.steps, f.save)
	}
	return plan, nil
}
