package mcpsource

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/guard"
	"github.com/toolcrib/toolcrib/catalog/mcpsource/internal/rawclient"
	"github.com/toolcrib/toolcrib/internal/digest"
	"github.com/toolcrib/toolcrib/internal/plain"
)

// maxLinks bounds the links in results whose servers are remembered.
const maxLinks = 10_000

// A link is the digest of a URI that a result held, and of the caller who got it.
type link string

func linkTo(ctx context.Context, uri string) link {
	return link(digest.Of(rawclient.CallerOf(ctx).ID, uri))
}

// noteLinks remembers that the resources in a result's blocks, at the given path, are this server's.
func (s *source) noteLinks(ctx context.Context, result, blocks string) {
	if !strings.Contains(result, `"uri"`) {
		return
	}
	for _, block := range gjson.Get(result, blocks).ForEach {
		for _, uri := range []gjson.Result{block.Get("uri"), block.Get("resource.uri")} {
			if uri.Str != "" {
				s.set.links.Add(linkTo(ctx, uri.Str), s.name)
			}
		}
	}
}

// Resources returns the resources of all servers that no guard leaves out. A URI stays
// as it is, unless several servers list it. Each then has "toolcrib:server/" before it.
// A server that does not answer in five seconds gives those that it last had.
func (s *Set) Resources(ctx context.Context) []*mcp.Resource {
	return decodeOffers(distinguished(s.visibleOffers(ctx, resources)), func(r *mcp.Resource, o offer) { r.URI = o.key })
}

// ResourceTemplates is like [Set.Resources], for templates.
func (s *Set) ResourceTemplates(ctx context.Context) []*mcp.ResourceTemplate {
	return decodeOffers(distinguished(s.visibleOffers(ctx, templates)), func(t *mcp.ResourceTemplate, o offer) { t.URITemplate = o.key })
}

// distinguished puts its server before each key that several servers have.
func distinguished(offers []offer) []offer {
	first, shared := map[string]*source{}, map[string]bool{}
	for _, o := range offers {
		if other, seen := first[o.key]; !seen {
			first[o.key] = o.source
		} else if other != o.source {
			shared[o.key] = true
		}
	}
	for i, o := range offers {
		if shared[o.key] {
			offers[i].key = uriPrefix(o.source.name) + o.key
		}
	}
	return offers
}

func uriPrefix(server string) string { return "toolcrib:" + url.PathEscape(server) + "/" }

// ReadResource reads a resource from the server that lists it, that gave this caller a
// link to it, or that has a template for it. Failing those, it goes to the server that
// has resources, if there is only one. A resource that is left out gets the same error
// as one that no server has. See also [WithCaller].
func (s *Set) ReadResource(ctx context.Context, uri string) (*mcp.ReadResourceResult, error) {
	sources, own := s.current(), uri
	if i := slices.IndexFunc(sources, func(src *source) bool { return strings.HasPrefix(uri, uriPrefix(src.name)) }); i >= 0 {
		sources, own = sources[i:i+1], strings.TrimPrefix(uri, uriPrefix(sources[i].name))
	}
	claims := s.bestClaims(ctx, sources, own)
	switch {
	case len(claims) == 0:
		return nil, mcp.ResourceNotFoundError(uri)
	case len(claims) > 1:
		var choices []string
		for _, c := range claims {
			choices = append(choices, uriPrefix(c.source.name)+uri)
		}
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(textAmbiguous, plain.JSON(choices))}
	case !claims[0].allNames && claims[0].source.guardsAny(): // a guard may know it by a name that we could not read
		return nil, catalog.Errorf(textUnavailable, claims[0].source.name)
	}
	result := new(mcp.ReadResourceResult)
	if err := claims[0].source.fetch(ctx, rawclient.ReadResource, rawclient.Params{URI: own}, claims[0].names, result); err != nil {
		return nil, err
	}
	for _, content := range result.Contents {
		if content != nil && content.URI == own {
			content.URI = uri
		}
	}
	return result, nil
}

// A claim is one server's reason to be asked for a URI.
type claim struct {
	source *source
	// strength adds up the reasons below. Each outweighs all that are weaker.
	strength int
	// names are those by which a guard may know the resource. allNames says that the server's lists were read in full.
	names    []string
	allNames bool
}

const (
	byTemplate = 1 << iota
	byLink
	byListing
)

// bestClaims returns the strongest claims on a URI that no guard rules out.
func (s *Set) bestClaims(ctx context.Context, sources []*source, uri string) []claim {
	listed, patterns := offersOfAll(ctx, sources, resources), offersOfAll(ctx, sources, templates)
	linkedBy, _ := s.links.Get(linkTo(ctx, uri))
	var claims []claim
	strongest := 0
	for i, src := range sources {
		if listed[i].offered {
			c := src.claim(uri, listed[i], patterns[i], linkedBy == src.name)
			claims, strongest = append(claims, c), max(strongest, c.strength)
		}
	}
	if strongest == 0 && len(claims) > 1 {
		return nil // a URI may be private, so it is not shown to each server in turn
	}
	return slices.DeleteFunc(claims, func(c claim) bool {
		// A tool that is included may link to any resource that is not excluded.
		included := linkedBy == c.source.name || c.source.includes(c.names[1:]...)
		return c.strength < strongest || !included || c.source.excludes(c.names...)
	})
}

func (s *source) claim(uri string, listed, patterns offerList, linked bool) claim {
	normal, query := guard.NormalURI(uri)
	c := claim{source: s, names: []string{uri, normal, normal + query}, allNames: listed.whole && patterns.whole}
	for _, o := range listed.items {
		if o.normal == normal || o.normal == normal+query {
			c.strength, c.names = byListing, append(c.names, o.key, o.name)
		}
	}
	for _, o := range patterns.items {
		if t, err := uritemplate.New(o.key); err == nil && (t.Regexp().MatchString(uri) || t.Regexp().MatchString(normal)) {
			c.strength, c.names = max(c.strength, byTemplate), append(c.names, o.key, o.name)
		}
	}
	if linked {
		c.strength += byLink
	}
	return c
}
