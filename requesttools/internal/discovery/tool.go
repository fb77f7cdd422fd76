package discovery

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/toolcrib/toolcrib/binder"
	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/internal/names"
)

// ToolID is the ID of request_tools.
const ToolID = names.Source + "/" + names.RequestTools

// newTool returns request_tools with this overview of the catalog. Each door gives it a handler of its own.
func newTool(overview string) (*catalog.Entry, error) {
	c, err := catalog.NewBuilder().Add(names.Source, catalog.Tool{
		Name: names.RequestTools, Description: textDescription(overview), Schema: json.RawMessage(textSchema), ReadOnly: true,
		Handler: func(context.Context, json.RawMessage) (catalog.Result, error) {
			return catalog.Result{}, binder.ErrNotInCall
		},
	}).Build()
	return c.Lookup(ToolID), err
}

// Tool returns request_tools as this caller should see it, and the notice to go with it. A conversation keeps
// the description that it was first sent, so the notice announces the sources that have changed since.
func (s *Search) Tool() (tool *catalog.Entry, notice string, err error) {
	tool, notice = s.index.tool, s.Offer.Notice
	told, declared := s.step.Declared(tool)
	if declared && !s.step.Preparing {
		return tool, notice, nil // Calls are about to run, and nothing is sent to the model.
	}
	overview := s.overview()
	switch {
	case !declared || told.Schema != tool.Definition().Schema:
		if overview != s.index.overview {
			tool, err = newTool(overview)
		}
	case !strings.HasSuffix(told.Description, textGroups(overview)):
		notice = strings.TrimSpace(textSourcesChanged(overview) + " " + notice)
	}
	return tool, notice, err
}

// overview describes the part of the catalog that the caller may see.
func (s *Search) overview() string {
	if s.Offer.Visible == nil {
		return s.index.overview
	}
	return textOverview(s.Offer.Catalog.Sources(s.Offer.Visible))
}

// Advise answers a call to a name that is not declared. Hidden and unknown names get the same answer.
func (s *Search) Advise(name string) string {
	near := s.Offer.Catalog.Nearest(name, s.Offer.Visible)
	if near == nil {
		return textSearchFirst
	}
	return textNearest(near.Definition().Name, s.loaded(near) && near.Definition().Name != name)
}
