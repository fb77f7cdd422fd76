package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/knights-analytics/hugot"

	"github.com/toolcrib/toolcrib/catalog"
	"github.com/toolcrib/toolcrib/selector"
	"github.com/toolcrib/toolcrib/selector/internal/encoder"
	"github.com/toolcrib/toolcrib/selector/localrank"
)

// inProcess returns a contender that is timed around the call to work.
func inProcess(name string, work func(text string) error) contender {
	return contender{name, func(text string) (time.Duration, error) {
		start := time.Now()
		err := work(text)
		return time.Since(start), err
	}}
}

func encoderContender(model *encoder.Model) contender {
	return inProcess("toolcrib", func(text string) error {
		_, err := model.Embed(context.Background(), []string{text})
		return err
	})
}

func searchContender(dir, tools string) (contender, error) {
	cat, err := catalog.NewBuilder().ImportFile(tools, nil).Build()
	if err != nil {
		return contender{}, err
	}
	ranker := localrank.New(&localrank.Options{ModelDir: dir, NoCache: true})
	sel, err := selector.New(context.Background(), cat, &selector.Options{Ranker: ranker})
	return inProcess(fmt.Sprintf("toolcrib, a whole search of %d tools", cat.Len()), func(text string) error {
		result, err := sel.Select(context.Background(), selector.Query{Text: text})
		return cmp.Or(err, result.Degraded)
	}), err
}

func hugotContender(dir string) (contender, error) {
	flat, err := os.MkdirTemp("", "hugot") // it wants all of a model's files side by side
	if err != nil {
		return contender{}, err
	}
	defer os.RemoveAll(flat)
	for _, name := range []string{"config.json", "tokenizer.json", "onnx/model.onnx"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err := cmp.Or(err, os.WriteFile(filepath.Join(flat, filepath.Base(name)), data, 0o600)); err != nil {
			return contender{}, err
		}
	}
	session, err := hugot.NewGoSession()
	if err != nil {
		return contender{}, err
	}
	pipeline, err := hugot.NewPipeline(session, hugot.FeatureExtractionConfig{Name: "encoder", ModelPath: flat})
	return inProcess("hugot, Go backend", func(text string) error {
		_, err := pipeline.RunPipeline([]string{text})
		return err
	}), err
}
