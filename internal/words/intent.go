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
	Remove                // It deletes, cancels or revokes.
)

// RequestIntent returns the intent of one clause of a request.
func (s *Splitter) RequestIntent(text string) Intent {
	var grammar Grammar
	for _, w := range s.Split(text) {
		grammar.Next(CueOf(w.Text, ClassOf(w.Text)))
	}
	return grammar.Intent
}

// ToolIntent returns what a tool does. Its name says so, with the verb first as in "delete_list" or last as in
// "list_delete". If the name has no verb that APIs share, the first word of the description decides.
func (s *Splitter) ToolIntent(name, description string) Intent {
	parts := slices.DeleteFunc(s.Split(name), func(w Word) bool { return w.Extra })
	if verb := slices.IndexFunc(parts, func(w Word) bool { return intentOfClass(ClassOf(w.Text)) != Unknown }); verb >= 0 {
		first, last := ClassOf(parts[verb].Text), ClassOf(parts[len(parts)-1].Text)
		if first == get || last == get || last == list && verb > 0 { // "get_price_drop" and "data_set_list" only read.
			return Read
		}
		return max(intentOfClass(first), intentOfClass(last))
	}
	if len(parts) > 0 && takesAway(parts[0].Text) {
		return Remove
	}
	opening := s.Split(description[:min(len(description), maxWordBytes)])
	if len(opening) == 0 {
		return Unknown
	}
	verb := opening[0].Text
	if takesAway(verb) || takesAway(bytes.TrimSuffix(verb, []byte("s"))) {
		return Remove
	}
	return max(intentOfClass(ClassOf(verb)), intentOfClass(inflectedClass(verb)))
}

// takesAway reports whether a verb other than those of deleting says that something is lost or ended.
func takesAway(word []byte) bool {
	switch string(word) {
	case "clear", "wipe", "discard", "prune", "truncate", "flush", "revoke", "void", "cancel", "terminate", "kill", "abort",
		"detach", "disable", "deactivate", "dismiss", "forget",
		"unassign", "unblock", "unfollow", "uninstall", "unlink", "unregister", "unsave", "unset", "unsubscribe":
		return true
	}
	return false
}

// intentOf returns the intent of a word of a request that stands where a verb may.
func intentOf(word []byte, class Class) Intent {
	switch string(word) {
	case "see", "check", "describe", "inspect", "count", "browse", "download", "print", "export", "many", "much":
		return Read
	case "append", "assign", "attach", "invite", "post", "put", "register", "save", "upload", "write", "rename", "restore",
		"open", "start", "launch", "enable", "activate", "apply", "renew":
		return Write
	case "deletion", "removal", "cancellation", "rid", "away", "clean", "cleanup", "empty", "trash", "scrap",
		"end", "quit", "gone", "disappear", "anymore", "undo":
		return Remove // Tools are seldom named for these words, but they speak of taking something away.
	}
	if class == Content {
		class = inflectedClass(word)
	}
	if class == stop || takesAway(word) {
		return Remove
	}
	return intentOfClass(class)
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

// inflectedClass returns the class of a verb that ends in "s" or "ing". Any other word is [Content].
func inflectedClass(word []byte) Class {
	if string(word) == "news" || string(word) == "setting" {
		return Content
	}
	if root, ok := bytes.CutSuffix(word, []byte("s")); ok && ClassOf(root).IsAction() {
		return ClassOf(root)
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
