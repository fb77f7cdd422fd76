package words

import (
	"bytes"
	"slices"
)

// Intent says whether a request is to take something away.
type Intent uint8

// The intents. A request with several clauses has the greatest of theirs.
const (
	Unknown Intent = iota // It has no verb that we know.
	Keep                  // It asks a question, or asks to read, add or change something.
	Remove                // It may ask to delete, stop or undo something.
)

// RequestIntent returns the intent of a request. It leans towards [Remove], since any hint of that is reason
// enough to leave the tools that delete where the ranker put them.
func (s *Splitter) RequestIntent(text string) Intent {
	intent := Unknown
	expectVerb := true // After a determiner, as in "nuke the search index", a word is a noun whatever else it can be.
	for i, w := range s.Split(text) {
		switch class := verbClass(w.Text); {
		case class == remove, class == stop, hintsAtRemoval(w.Text):
			return Remove
		case expectVerb && (readsOrWrites(class, w.Text) || i == 0 && opensQuestion(w.Text)):
			intent = Keep
		case class == Content && IsFiller(w.Text):
			expectVerb = !IsDeterminer(w.Text)
		}
	}
	return intent
}

// readsOrWrites reports whether a verb asks to read, add or change something.
func readsOrWrites(class Class, word []byte) bool {
	switch string(word) {
	case "see", "check", "describe", "inspect", "count", "browse", "tell", "give", "download", "export", "open", "many",
		"append", "assign", "attach", "invite", "post", "put", "register", "save", "upload", "write", "rename", "restore":
		return true
	}
	return class.IsAction() && class != run // What is run may be anything.
}

// Removes reports whether a tool deletes things. Its name says so, with the verb first as in "delete_list" or
// last as in "list_delete". If the name has no verb, the first word of the description decides.
func (s *Splitter) Removes(name, description string) bool {
	parts := slices.DeleteFunc(s.Split(name), func(w Word) bool { return w.Extra })
	verb := slices.IndexFunc(parts, func(w Word) bool { return ClassOf(w.Text).IsAction() })
	if verb >= 0 {
		first, last := ClassOf(parts[verb].Text), ClassOf(parts[len(parts)-1].Text)
		return first == remove || last == remove && first != get // "get_price_drop" only reads.
	}
	opening := s.Split(description[:min(len(description), maxWordBytes)])
	return len(opening) > 0 && verbClass(opening[0].Text) == remove
}

// verbClass is [ClassOf] that also knows a verb that ends in "s" or "ing".
func verbClass(word []byte) Class {
	if class := ClassOf(bytes.TrimSuffix(word, []byte("s"))); class.IsAction() {
		return class
	}
	root, ok := bytes.CutSuffix(word, []byte("ing"))
	if !ok || len(root) < 3 {
		return Content
	}
	var buf [maxWordBytes]byte
	for _, base := range [...][]byte{root, append(append(buf[:0], root...), 'e'), root[:len(root)-1]} { // adding, making, getting
		if class := ClassOf(base); class.IsAction() {
			return class
		}
	}
	return Content
}

// hintsAtRemoval reports whether a word speaks of taking something away, though tools are seldom named for it.
func hintsAtRemoval(word []byte) bool {
	switch string(word) {
	case "deletion", "removal", "rid", "away", "clear", "clean", "cleanup", "wipe", "discard", "trash", "scrap", "prune",
		"revoke", "detach", "disable", "dismiss", "forget", "gone", "disappear", "anymore",
		"undo", "unassign", "unblock", "unfollow", "uninstall", "unlink", "unregister", "unsave", "unset", "unsubscribe":
		return true
	}
	return false
}

func opensQuestion(word []byte) bool {
	switch string(word) {
	case "what", "which", "who", "whose", "when", "where", "why", "is", "are", "does", "did":
		return true
	}
	return false
}
