// Package bleverank ranks tools with an in-memory bleve index. Choose it over the default ranker for what
// bleve adds: analyzers that stem some twenty languages, or a mapping of your own.
//
// Start with [New].
//
// Bleve's postings are scored with the default ranker's BM25F, because bleve's own scores cannot be compared between a
// shared index and a tenant's. A mapping therefore decides analysis and indexing, and not scoring. An operation is only
// analyzed, and never parsed as a query.
package bleverank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/mapping"
	bleveindex "github.com/blevesearch/bleve_index_api"
	segmentapi "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"

	"github.com/toolcrib/toolcrib/internal/words"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/scoring"
)

// Options configures the ranker. Nil and the zero value both mean the defaults. Set at most one field.
type Options struct {
	// Analyzer names the bleve analyzer for all text. Empty means "en". Ready for use are ar, cjk, ckb, da, de,
	// en, es, fa, fi, fr, hi, hr, hu, it, nl, no, pt, ro, ru, sv and tr; for another, import its package.
	Analyzer string
	// Mapping decides how each field is analyzed, and which are indexed. A tool is a document whose fields are
	// named by [selector.Field.String]: "name", "description" and so on. Do not change it after New.
	Mapping mapping.IndexMapping
}

// New returns a ranker on bleve, which is safe for concurrent use. Its indexes hold no files and no
// goroutines, so there is nothing to close. A faulty option is reported by [selector.New].
func New(opts *Options) selector.Ranker {
	return ranker(*cmp.Or(opts, &Options{}))
}

type ranker Options

const numFields = len(selector.Document{}.Text)

func (r ranker) Index(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	if r.Mapping != nil && r.Analyzer != "" {
		return nil, errors.New("bleverank: both Analyzer and Mapping are set; name the analyzer in the mapping")
	}
	empty := &index{mapping: r.Mapping}
	if r.Mapping == nil {
		empty.mapping = plainMapping(cmp.Or(r.Analyzer, "en"))
	}
	if err := empty.mapping.Validate(); err != nil {
		return nil, fmt.Errorf("bleverank: %w", err)
	}
	for field := range numFields {
		name := empty.mapping.AnalyzerNameForPath(selector.Field(field).String())
		if empty.mapping.AnalyzerNamed(name) == nil {
			return nil, fmt.Errorf("bleverank: there is no analyzer named %q", name)
		}
		empty.analyzerOf[field] = name
	}
	var err error
	if empty.lexical, err = selector.Lexical().Index(ctx, nil); err != nil {
		return nil, err
	}
	return empty.Extend(ctx, docs)
}

// plainMapping indexes every field with one analyzer, and keeps nothing that scoring does not read.
func plainMapping(analyzer string) mapping.IndexMapping {
	m := mapping.NewIndexMapping()
	m.DefaultAnalyzer = analyzer
	m.DefaultMapping = mapping.NewDocumentStaticMapping()
	for field := range numFields {
		m.DefaultMapping.AddFieldMappingsAt(selector.Field(field).String(), &mapping.FieldMapping{Type: "text", Index: true})
	}
	return m
}

// index is one segment of a bleve index for each layer of the catalog. It reads their postings and scores them itself:
// bleve's own scores depend on which index a document is in, so a tenant's could not be set beside shared ones.
type index struct {
	mapping    mapping.IndexMapping
	analyzerOf [numFields]string
	segments   []segment
	lengths    [numFields]scoring.Lengths
	size       int
	lexical    selector.Index // judges how strong a match is
}

// Name is what a tuning file calls this ranker.
func (*index) Name() string { return "bleve" }

type segment struct {
	segmentapi.Segment
	first int // the number, in the whole index, of its first document
}

func (x *index) Extend(ctx context.Context, docs []selector.Document) (selector.Index, error) {
	grown := *x
	var err error
	if grown.lexical, err = x.lexical.Extend(ctx, docs); err != nil {
		return nil, err
	}
	if err := grown.addSegment(ctx, docs); err != nil {
		return nil, fmt.Errorf("bleverank: %w", err)
	}
	return &grown, nil
}

// addSegment builds a segment in memory, as bleve's scorch index does for a batch. Scorch itself adds files and
// merging, which are not needed, and it would slow the start of every program that links it by 2 ms.
func (x *index) addSegment(ctx context.Context, docs []selector.Document) error {
	if len(docs) == 0 {
		return nil
	}
	var splitter words.Splitter
	batch := make([]bleveindex.Document, len(docs))
	for i := range docs {
		doc := document.NewDocument(strconv.Itoa(i))
		if err := errors.Join(ctx.Err(), x.mapping.MapDocument(doc, x.fieldsOf(&docs[i], &splitter))); err != nil {
			return err
		}
		doc.AddIDField()
		for _, field := range doc.Fields {
			if field.Options().IsIndexed() {
				field.Analyze()
			}
		}
		batch[i] = doc
	}
	built, _, err := new(zap.ZapPlugin).New(batch)
	if err != nil {
		return err
	}
	x.segments, x.size = append(slices.Clip(x.segments), segment{built, x.size}), x.size+len(docs)
	return nil
}

// fieldsOf returns a document as bleve takes it, and counts its words.
func (x *index) fieldsOf(doc *selector.Document, splitter *words.Splitter) map[string]string {
	fields := map[string]string{}
	for field, texts := range doc.Text {
		text, length := splitter.Spaced(strings.Join(texts, "\n")), 0
		for _, w := range splitter.Split(text) {
			if !w.Extra && !words.IsFiller(w.Text) {
				length++
			}
		}
		x.lengths[field].Add(length)
		if text != "" {
			fields[selector.Field(field).String()] = text
		}
	}
	return fields
}
