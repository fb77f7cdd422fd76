package selector

import (
	"cmp"
	"fmt"
)

// RankerName returns the name that the selector's ranker has in a tuning file, or "" if it has none. See [Index].
func (s *Selector) RankerName() string {
	if named, ok := s.index.(interface{ Name() string }); ok {
		return named.Name()
	}
	return ""
}

// PreloadThreshold returns the confidence from which a match is preloaded. That is the one in [Options], or else
// the one that the catalog's tuning has for this ranker, or else [DefaultPreloadThreshold].
func (s *Selector) PreloadThreshold() float64 {
	return cmp.Or(s.givenThreshold, s.tunedThreshold, DefaultPreloadThreshold)
}

// readTunedThreshold takes the threshold for the selector's ranker from its catalog, unless it has one already.
// A tenant's tuning therefore cannot change the one that the shared catalog has.
func (s *Selector) readTunedThreshold() error {
	if name := s.RankerName(); name != "" && s.tunedThreshold == 0 {
		s.tunedThreshold = s.catalog.Tuning().Preload[name]
	}
	if !(s.tunedThreshold >= 0 && s.tunedThreshold <= 1) {
		return fmt.Errorf("selector: the tuning's preload threshold runs from 0 to 1, and cannot be %v", s.tunedThreshold)
	}
	return nil
}

// threshold returns the threshold for this search. A fallback's confidences are not those that tuning measured.
func (s *search) threshold() float64 {
	if s.assessment.Degraded != nil {
		return cmp.Or(s.givenThreshold, DefaultPreloadThreshold)
	}
	return s.PreloadThreshold()
}
