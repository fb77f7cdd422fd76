package gen

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

//go:embed file.tmpl
var fileTemplate string

// A group is the exported function that returns the tools of one type, or those of the package's functions.
type group struct {
	Func, About, Receiver string
	Tools                 []*tool
}

// render returns the whole file.
func (g *generator) render() ([]byte, error) {
	functions := template.FuncMap{
		"import":  func(importPath string) string { return g.use(importPath, path.Base(importPath)) },
		"catalog": func() string { return g.use(catalogPath, "catalog") },
		"own":     g.own,
		"helper":  g.helper,
		"quote":   strconv.Quote,
	}
	var body bytes.Buffer
	err := template.Must(template.New("file").Funcs(functions).Parse(fileTemplate)).Execute(&body, map[string]any{
		"Groups": g.groups(), "Tools": g.tools, "Inputs": g.inputs, "Skipped": g.skipped, "Omitted": g.omitted,
	})
	if err != nil {
		return nil, err
	}
	code, err := format.Source(fmt.Appendf(nil, "%s\n\npackage %s\n\nimport (\n%s)\n%s", header, g.home.name, g.importLines(), &body))
	if err != nil {
		return nil, fmt.Errorf("the generated code does not parse, which is a fault in toolcrib: %w", err)
	}
	return code, nil
}

func (g *generator) groups() []*group {
	var groups []*group
	byName := map[string]*group{}
	for _, t := range g.tools {
		name, about := "Tools", "this package's functions"
		if receiver := t.from.receiver; receiver != nil {
			name, about = receiver.Name()+"Tools", "the methods of "+g.spell(receiver.Type())
		} else if !g.source.isHome {
			name, about = exportedName(g.source.Name)+"Tools", "the functions of package "+g.source.Name
		}
		if byName[about] == nil {
			byName[about] = &group{Func: g.names.claim(name), About: about, Receiver: t.Receiver}
			groups = append(groups, byName[about])
		}
		byName[about].Tools = append(byName[about].Tools, t)
	}
	return groups
}

// importLines lists the standard library's packages, and then the others.
func (g *generator) importLines() string {
	var standard, others strings.Builder
	for _, importPath := range slices.Sorted(maps.Keys(g.imports)) {
		lines := &standard
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") || importPath == g.source.PkgPath {
			lines = &others
		}
		if name := g.imports[importPath]; name != path.Base(importPath) {
			lines.WriteString(name + " ")
		}
		lines.WriteString(strconv.Quote(importPath) + "\n")
	}
	return standard.String() + "\n" + others.String()
}
