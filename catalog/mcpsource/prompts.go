package mcpsource

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// Prompts returns the prompts of all servers that no guard leaves out, each named
// server__name. A server that does not answer in five seconds gives those that it last had.
func (s *Set) Prompts(ctx context.Context) []*mcp.Prompt {
	return decodeOffers(s.visibleOffers(ctx, prompts), func(p *mcp.Prompt, o offer) { p.Name = o.source.name + "__" + o.key })
}

// GetPrompt fills in a prompt that [Set.Prompts] lists. One that is left out gets the
// same error as one that does not exist. See also [WithCaller].
func (s *Set) GetPrompt(ctx context.Context, name string, arguments map[string]string) (*mcp.GetPromptResult, error) {
	for _, src := range s.current() {
		own, ok := strings.CutPrefix(name, src.name+"__")
		if !ok || !src.includes(own) || src.excludes(own) {
			continue
		}
		for _, o := range src.offersOf(ctx, prompts).items {
			if o.key != own {
				continue
			}
			result := new(mcp.GetPromptResult)
			if err := src.fetch(ctx, rawclient.GetPrompt, rawclient.Params{Name: own, Values: arguments}, []string{own}, result); err != nil {
				return nil, err
			}
			return result, nil
		}
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(textNoPrompt, plain.JSON(plain.Cut(name, 200)))}
}
