package goresult

import (
	"net/url"
	"reflect"
	"strings"

	"github.com/toolcrib/toolcrib/internal/lazy"
)

var (
	// cursorField matches the fields of a response that lead to the next page.
	cursorField = lazy.Regexp(`^(Next(Page|PageToken|Cursor|Token|Offset|Marker|Key)|(End)?Cursor|After|Continuation(Token)?)$`)
	linkField   = lazy.Regexp(`^Next(Page)?(Link|URL|Url|URI|Uri)?$`)
	totalField  = lazy.Regexp(`^Total(Count|Items|Results)?$`)
	moreField   = lazy.Regexp(`^Has(More|Next|NextPage)$`)
	// pageParameter matches the parts of a link that are shown. The others may hold a key.
	pageParameter = lazy.Regexp(`(?i)^(page|page_?token|cursor|offset|marker|(\w+_)?after|since|start|skip)$`)
	innerCapital  = lazy.Regexp(`\B[A-Z]`)
)

// nextPage returns the way to the page after this response's, if there is one.
// Where a client tells only how many items there are in all, it returns that, unless the answer has them all.
func nextPage(response, answer any) map[string]any {
	if response == nil {
		return nil
	}
	p := paging{cursors: map[string]any{}}
	p.gather(reflect.ValueOf(response), maxDepth)
	if p.last {
		return nil
	}
	if link, err := url.Parse(p.link); err == nil && len(p.cursors) == 0 {
		for name, values := range link.Query() {
			if pageParameter().MatchString(name) {
				p.cursors["next_"+name] = values[0]
			}
		}
	}
	if len(p.cursors) == 0 && (p.more || p.link != "") {
		p.cursors["more"] = textMore
	}
	if items := inside(reflect.ValueOf(answer)); len(p.cursors) == 0 && items.Kind() == reflect.Slice && p.total > int64(items.Len()) {
		p.cursors["total"] = p.total
	}
	return p.cursors
}

type paging struct {
	cursors map[string]any
	link    string
	total   int64
	// more and last are what a flag such as HasMore says, if there is one.
	more, last bool
}

func (p *paging) gather(v reflect.Value, depth int) {
	if v = inside(v); v.Kind() != reflect.Struct || depth == 0 || v.Type().PkgPath() == "net/http" {
		return
	}
	for f, value := range v.Fields() {
		switch value = inside(value); {
		case !f.IsExported() || !value.IsValid():
		case value.Kind() == reflect.Struct:
			p.gather(value, depth-1)
		case value.Kind() == reflect.Bool && moreField().MatchString(f.Name):
			p.more, p.last = value.Bool(), !value.Bool()
		case value.IsZero(), value.Kind() != reflect.String && !value.CanInt() && !value.CanUint():
		case value.Kind() == reflect.String && linkField().MatchString(f.Name) && strings.ContainsAny(value.String(), "/?"):
			p.link = value.String()
		case value.CanInt() && totalField().MatchString(f.Name):
			p.total = value.Int()
		case cursorField().MatchString(f.Name) || f.Name == "Next":
			p.cursors[strings.ToLower(innerCapital().ReplaceAllString(f.Name, "_$0"))] = value.Interface()
		}
	}
}
