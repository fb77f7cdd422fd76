package catalog

// This file holds the part of a tuning that is about the whole catalog: preload's threshold for each ranker.

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/toolcrib/toolcrib/internal/plain"
	"github.com/toolcrib/toolcrib/internal/portable"
)

// WholeCatalog is the key under which a [Tuning] holds what is not about any one tool. No tool can have it as its ID.
const WholeCatalog = portable.OwnSource + "/catalog"

// PreloadThreshold returns the threshold that a [Tuning] has set for the ranker with this name, or 0 if none has.
// If parts of the catalog were tuned apart, it is the highest of theirs.
func (c *Catalog) PreloadThreshold(ranker string) (threshold float64) {
	for e := range c.All() {
		threshold = max(threshold, e.preload[ranker])
	}
	return threshold
}

// withPreload returns e with these thresholds in place of any that it had. Each tool carries them, so that they
// follow it into any catalog that includes it.
func (e *Entry) withPreload(thresholds map[string]float64) *Entry {
	tuned := *e
	tuned.preload = thresholds
	return &tuned
}

func isThreshold(x float64) bool { return x > 0 && x <= 1 }

func (f *tuningFile) readThreshold(ranker, value *yaml.Node) error {
	threshold, err := strconv.ParseFloat(value.Value, 64)
	if err != nil || value.Kind != yaml.ScalarNode || !isThreshold(threshold) {
		return f.errorf(value, "the threshold for %q must be above 0 and at most 1, such as 0.5", plain.Cut(ranker.Value, 200))
	}
	f.setThreshold(ranker.Value, threshold)
	return nil
}

func (f *tuningFile) setThreshold(ranker string, threshold float64) {
	if f.tuning[WholeCatalog].PreloadThresholds == nil {
		f.tuning[WholeCatalog] = ToolTuning{PreloadThresholds: map[string]float64{}}
	}
	f.tuning[WholeCatalog].PreloadThresholds[ranker] = threshold
}

// mergeThresholds sets the file's thresholds for these rankers, and leaves those for others.
// Only a file that has some gets the version that older programs refuse.
func (f *tuningFile) mergeThresholds(root *yaml.Node, thresholds map[string]float64) {
	if len(thresholds) == 0 {
		return
	}
	versionKey, version := find(root, "version")
	version.Value, version.Tag, version.Style = strconv.Itoa(preloadVersion), "", 0
	if key, _ := find(root, "preload"); key == nil { // It goes where it is seen, above the long list of tools.
		root.Content = slices.Insert(root.Content, slices.Index(root.Content, versionKey)+2, textNode("preload"), new(yaml.Node))
	}
	section := asBlock(find(root, "preload"))
	for _, ranker := range slices.Sorted(maps.Keys(thresholds)) {
		_, value := ensure(section, ranker)
		value.Value, value.Tag, value.Style = strconv.FormatFloat(thresholds[ranker], 'f', -1, 64), "", 0
		f.setThreshold(ranker, thresholds[ranker])
	}
}
