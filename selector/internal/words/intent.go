package words

import (
	"bytes"
	"slices"
)

// Intent is what a request asks to do to something, or what a tool does to it.
type Intent uint8

// The intents. A request with several verbs has the greatest of theirs.
const (
	Unknown Intent = iota // There is no verb that we know.
	Read                  // It reads, lists or searches.
	Write                 // It adds or changes.
	Remove                // It deletes. A request may also stop or undo.
)

// RequestIntent returns the intent of a request. It leans towards [Remove], since any hint of that is reason
// enough to leave the tools that delete where the ranker put them.
func (s *Splitter) RequestIntent(text string) Intent {
	intent := Unknown
	expectVerb := true // After a determiner, as in "nuke the search index", a word is a noun whatever else it can be.
	for i, w := range s.Split(text) {
		switch class := ClassOf(w.Text); {
		case class == Filler && i == 0 && opensQuestion(w.Text):
			intent = Read
		case class == Filler:
			expectVerb = !IsDeterminer(w.Text)
		case class == stop, hintsAtRemoval(w.Text):
			return Remove
		default:
			if verb := intentOf(w.Text); expectVerb || verb == Remove {
				intent = max(intent, verb)
			}
		}
	}
	return intent
}

// ToolIntent returns what a tool does. Its name says so, with the verb first as in "delete_list" or last as in
// "list_delete". If the name has no verb, the first word of the description decides.
func (s *Splitter) ToolIntent(name, description string) Intent {
	parts := slices.DeleteFunc(s.Split(name), func(w Word) bool { return w.Extra })
	if verb := slices.IndexFunc(parts, func(w Word) bool { return intentOfClass(ClassOf(w.Text)) != Unknown }); verb >= 0 {
		first, last := ClassOf(parts[verb].Text), ClassOf(parts[len(parts)-1].Text)
		if first == get || last == get || last == list && verb > 0 { // "get_price_drop" and "data_set_list" only read.
			return Read
		}
		return max(intentOfClass(first), intentOfClass(last))
	}
	if opening := s.Split(description[:min(len(description), maxWordBytes)]); len(opening) > 0 {
		return intentOfClass(verbClass(opening[0].Text))
	}
	return Unknown
}

// intentOf returns the intent of a word that stands where a verb may.
func intentOf(word []byte) Intent {
	switch string(word) {
	case "see", "check", "describe", "inspect", "count", "browse", "download", "many":
		return Read
	case "append", "assign", "attach", "invite", "post", "put", "register", "save", "upload", "write", "rename", "restore":
		return Write
	}
	return intentOfClass(verbClass(word))
}

func intentOfClass(class Class) Intent {
	switch class {
	case get, list, search:
		return Read
	case create, update, send:
		return Write
	case remove:
		return Remove
	}
	return Unknown
}

// verbClass is [ClassOf] that also knows a verb that ends in "s" or "ing".
func verbClass(word []byte) Class {
	if class := ClassOf(bytes.TrimSuffix(word, []byte("s"))); class.IsAction() && string(word) != "news" {
		return class
	}
	root, ok := bytes.CutSuffix(word, []byte("ing"))
	if !ok || len(root) < 3 || string(word) == "setting" {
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
		"stopping", "cancelling", "canceling", "revoke", "detach", "disable", "dismiss", "forget", "gone", "disappear", "anymore",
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
