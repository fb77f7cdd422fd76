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

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/mapping"
	bleveindex "github.com/blevesearch/bleve_index_api"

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
	m := bleve.NewIndexMapping()
	m.DefaultAnalyzer = analyzer
	m.DefaultMapping = bleve.NewDocumentStaticMapping()
	for field := range numFields {
		m.DefaultMapping.AddFieldMappingsAt(selector.Field(field).String(), &mapping.FieldMapping{Type: "text", Index: true})
	}
	return m
}

// index is one bleve index for each layer of the catalog. It reads their postings and scores them itself:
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
	reader bleveindex.IndexReader
	docs   map[string]int // by bleve's internal ID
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

// addSegment keeps only a snapshot of the bleve index. Closing the index ends its goroutines,
// and a snapshot in memory outlives it.
func (x *index) addSegment(ctx context.Context, docs []selector.Document) (err error) {
	store, err := bleve.NewUsing("", x.mapping, scorch.Name, scorch.Name, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	var splitter words.Splitter
	batch := store.NewBatch()
	for i := range docs {
		if err := errors.Join(ctx.Err(), batch.Index(strconv.Itoa(i), x.fieldsOf(&docs[i], &splitter))); err != nil {
			return err
		}
	}
	if err := store.Batch(batch); err != nil {
		return err
	}
	inner, err := store.Advanced()
	if err != nil {
		return err
	}
	seg := segment{docs: make(map[string]int, len(docs))}
	if seg.reader, err = inner.Reader(); err != nil {
		return err
	}
	for i := range docs {
		id, err := seg.reader.InternalID(strconv.Itoa(i))
		if err != nil {
			return err
		}
		seg.docs[string(id)] = x.size + i
	}
	x.segments, x.size = append(slices.Clip(x.segments), seg), x.size+len(docs)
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
