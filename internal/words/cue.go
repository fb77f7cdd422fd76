package words

// A Cue says what a word tells of the request around it. Working one out takes several look-ups, so an index
// remembers the cues of its words. It is a plain value.
type Cue struct {
	// Intent is what the word asks for, if it stands where a verb may.
	Intent Intent
	flags  cueFlags
}

type cueFlags uint16

const (
	fillerCue cueFlags = 1 << iota
	determinerCue
	questionCue
	qualifierCue
	filterCue
	doCue
	notCue
	forbidCue
	seldomVerbCue
	stateCue
)

// CueOf returns the cue of a word from [Splitter.Split], given its class.
func CueOf(word []byte, class Class) Cue {
	if class != Filler {
		return Cue{Intent: intentOf(word, class), flags: flagsOf(word)}
	}
	return Cue{flags: fillerCue | flagsOf(word)}
}

func flagsOf(word []byte) cueFlags {
	switch string(word) {
	case "a", "an", "the", "my", "our", "your", "his", "its", "their":
		return determinerCue
	case "what", "which", "who", "when", "why", "is", "are", "does", "did":
		return questionCue
	case "from", "in", "on", "at", "for", "to":
		return qualifierCue
	case "by", "with", "via", "using", "named", "called", "has", "having", "matching", "containing":
		return qualifierCue | filterCue
	case "where", "whose":
		return questionCue | qualifierCue | filterCue
	case "do":
		return doCue
	case "not":
		return notCue
	case "don", "dont", "never", "without":
		return forbidCue
	case "end", "empty", "void":
		return seldomVerbCue
	case "open":
		return seldomVerbCue | stateCue
	case "closed", "active", "inactive", "pending", "running", "stopped", "paused", "failed", "failing", "finished", "completed",
		"unread", "overdue", "outstanding", "paid", "unpaid", "expired", "archived", "enabled", "disabled", "resolved", "unresolved",
		"approved", "rejected", "cancelled", "canceled", "merged", "unassigned":
		return stateCue
	}
	return 0
}

// OpensQualifier reports whether the words after this one narrow down the thing before it,
// as in "a user by email" and "the files in a folder".
func (c Cue) OpensQualifier() bool { return c.flags&qualifierCue != 0 }

// OpensFilter reports whether the word opens the kind of qualifier that only picks out which one is meant.
// The other kind says where a thing is, and a tool is often named for that: "the items in the queue".
func (c Cue) OpensFilter() bool { return c.flags&filterCue != 0 }

// IsState reports whether the word says what state a thing is in, as in "open issues".
func (c Cue) IsState() bool { return c.flags&stateCue != 0 }

// A Grammar follows the words of one clause by their cues. The zero value is ready for the first word.
type Grammar struct {
	// Intent is that of the words so far. It leans towards [Remove], since any hint of that is reason enough to
	// leave the tools that delete where the ranker put them.
	Intent Intent
	// InNoun says that the last word is part of a noun, whatever else it can be, as "search" is in "the search index".
	InNoun bool

	begun   bool
	hasVerb bool
	last    cueFlags // those of the last word
}

// Next takes the cue of the next word.
func (g *Grammar) Next(c Cue) {
	if g.last&doCue != 0 && c.flags&notCue != 0 {
		c.flags |= forbidCue
	}
	switch {
	case g.last&forbidCue != 0 && c.Intent == Remove:
		g.Intent = max(g.Intent, Write) // "Don't delete it" allows anything short of that.
	case !g.begun && c.flags&questionCue != 0:
		g.Intent = Read
	case c.flags&fillerCue != 0:
		g.InNoun = c.flags&determinerCue != 0
	case c.flags&seldomVerbCue != 0 && (g.InNoun || g.hasVerb): // "List them by end date" ends nothing.
	case !g.InNoun || c.Intent == Remove:
		g.Intent, g.hasVerb = max(g.Intent, c.Intent), g.hasVerb || c.Intent != Unknown
	}
	g.begun, g.last = true, c.flags
}
