package localrank

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/toolcrib/toolcrib/selector/internal/encoder"
	"github.com/toolcrib/toolcrib/selector/internal/modelhub"
)

// miniLM is the default model, which its authors publish under the Apache 2.0 licence.
var miniLM = modelhub.Model{
	Repository: "sentence-transformers/all-MiniLM-L6-v2",
	Commit:     "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	Files: []modelhub.File{
		{Name: "config.json", Size: 612, SHA256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{Name: "modules.json", Size: 349, SHA256: "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"},
		{Name: "1_Pooling/config.json", Size: 190, SHA256: "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"},
		{Name: "sentence_bert_config.json", Size: 53, SHA256: "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"},
		{Name: "tokenizer_config.json", Size: 350, SHA256: "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b"},
		{Name: "tokenizer.json", Size: 466247, SHA256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{Name: "model.safetensors", Size: 90868376, SHA256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	},
}

// loadModel loads the folder that the user named, or else the default model.
func (r *ranker) loadModel(ctx context.Context) (*encoder.Model, error) {
	if r.opts.ModelDir != "" {
		return encoder.Load(r.opts.ModelDir)
	}
	dir, err := miniLM.Folder()
	if err != nil {
		return nil, fmt.Errorf("there is no cache folder to download the model to, so name a folder that holds it: %w", err)
	}
	found, err := miniLM.Fetch(ctx, dir, func(done, total int64) {
		if done == 0 && r.opts.Progress == nil {
			slog.InfoContext(ctx, "toolcrib: downloading the search model, once", "model", miniLM.Repository, "megabytes", total/1e6, "folder", dir)
		}
		r.report(Progress{Downloading, int(done), int(total)})
	})
	if err != nil {
		return nil, err
	}
	return encoder.Load(found)
}

// inUserCache returns a path below our part of the user's cache folder.
func inUserCache(names ...string) (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "toolcrib", filepath.Join(names...)), err
}
