package stored

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/binder/internal/execute"
)

// ToSnapshots returns a saver that hands each whole revision to write.
//
// Such a saver cannot read, and can only write over a revision whose number it
// knows. So replicas keep an agreement about a conversation's running call that
// one of them takes for lost. The first revision after that takeover holds nothing
// but the unknown outcome and the model's answer to it. The replica that has the
// result may write over that one revision, and over no other.
func ToSnapshots(write func(ctx context.Context, revision int64, data []byte) error) Saver {
	return snapshotSaver{write}
}

type snapshotSaver struct {
	write func(ctx context.Context, revision int64, data []byte) error
}

func (s snapshotSaver) save(ctx context.Context, doc Document) error {
	doc.common().Rewritten() // A store that it was loaded from misses this revision.
	data, err := doc.Encode()
	if err != nil {
		return err
	}
	return s.write(ctx, doc.common().Revision, data)
}

// saveLate tries the revision after the one that a takeover has taken.
func (s snapshotSaver) saveLate(ctx context.Context, doc Document, results []execute.Ending) (bool, error) {
	hasResult := slices.ContainsFunc(results, func(e execute.Ending) bool { return e.Outcome != execute.Unknown })
	if !hasResult || !isConversation(doc) {
		return false, nil
	}
	doc.common().Revision += 2
	saved := s.save(ctx, doc) == nil // The first failure is the one to report.
	if !saved {
		doc.common().Revision -= 2
	}
	return saved, nil
}

func (snapshotSaver) yields(doc Document) bool { return doc.common().tookOver && isConversation(doc) }

func isConversation(doc Document) bool {
	_, ok := doc.(*Conversation)
	return ok
}
