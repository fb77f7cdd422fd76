package localrank

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/toolcrib/toolcrib/selector/internal/encoder"
	"github.com/toolcrib/toolcrib/selector/internal/modelhub"
)

// Model names a model that the ranker downloads when it is first used. The authors of each publish it under the
// Apache 2.0 licence.
type Model string

const (
	// English is all-MiniLM-L6-v2, a download of 91 MB. It is the default.
	English Model = "english"
	// Multilingual is IBM's granite-embedding-107m-multilingual, a download of 223 MB. It matches a request in one
	// language to tools in another, and is about as fast and as good in English. It was trained on Arabic, Chinese,
	// Czech, Dutch, English, French, German, Italian, Japanese, Korean, Portuguese and Spanish.
	Multilingual Model = "multilingual"
)

var pinned = map[Model]modelhub.Model{English: miniLM, Multilingual: granite}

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

var granite = modelhub.Model{
	Repository: "ibm-granite/granite-embedding-107m-multilingual",
	Commit:     "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
	Files: []modelhub.File{
		{Name: "config.json", Size: 697, SHA256: "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf"},
		{Name: "modules.json", Size: 350, SHA256: "21ddb3037a55ebf4549eb5c1dc44c3f28f10b56ec7f1335c92fd90e5b30d88ac"},
		{Name: "1_Pooling/config.json", Size: 191, SHA256: "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca"},
		{Name: "sentence_bert_config.json", Size: 54, SHA256: "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f"},
		{Name: "tokenizer.json", Size: 9081382, SHA256: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"},
		{Name: "model.safetensors", Size: 214000232, SHA256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"},
	},
}

// loadModel loads the folder that the user named, or else the pinned model.
func (r *ranker) loadModel(ctx context.Context) (*encoder.Model, error) {
	model, known := pinned[cmp.Or(r.opts.Model, English)]
	if !known {
		return nil, fmt.Errorf("the Model %q is neither %q nor %q; any other goes in ModelDir, as a folder", r.opts.Model, English, Multilingual)
	}
	if r.opts.ModelDir != "" {
		return encoder.Load(r.opts.ModelDir)
	}
	dir, err := model.Folder()
	if err != nil {
		return nil, fmt.Errorf("there is no cache folder to download the model to, so name a folder that holds it: %w", err)
	}
	found, err := model.Fetch(ctx, dir, func(done, total int64) {
		if done == 0 && r.opts.Progress == nil {
			slog.InfoContext(ctx, "toolcrib: downloading the search model, once", "model", model.Repository, "megabytes", total/1e6, "folder", dir)
		}
		r.report(Progress{Downloading, int(done), int(total)})
	})
	if err != nil {
		return nil, err
	}
	return encoder.Load(found)
}
