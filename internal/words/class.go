package words

// Class is the part that an English word plays in a request. The classes come from grammar and from the verbs
// that APIs share; none knows about any subject.
type Class uint8

// The classes. Those after Vague are actions: words that name the same operation.
const (
	Content Class = iota // any other word
	Filler               // says nothing about a task
	Vague                // says little, though it may tell two tools apart: "up" and "down"
	get
	list
	search
	create
	update
	remove
	run
	stop
	calculate
	send
)

// IsAction reports whether the words of the class are verbs that stand in for each other.
func (c Class) IsAction() bool { return c > Vague }

// ClassOf returns the class of a word from [Splitter.Split].
func ClassOf(word []byte) Class {
	switch string(word) {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "such", "other",
		"i", "me", "my", "we", "us", "our", "you", "your", "he", "him", "his", "she", "her",
		"it", "its", "they", "them", "their", "there", "here",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "have", "has", "had",
		"can", "could", "will", "would", "shall", "should", "may", "might", "must",
		"don", "doesn", "didn", "isn", "aren",
		"and", "or", "but", "if", "then", "so", "as", "than", "because", "while", "not", "no",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into", "through", "via",
		"what", "which", "who", "whom", "when", "where", "why", "how",
		"whether", "whose", "whatever", "although", "though", "unless", "upon", "onto", "per", "another", "else", "etc",
		"myself", "yourself", "itself", "mine", "yours", "ours", "cannot", "wouldn", "couldn", "wasn", "haven",
		"also", "just", "very", "really", "too", "quite", "rather", "actually", "maybe", "perhaps",
		"furthermore", "moreover", "lastly", "specifically", "particularly", "especially",
		"interested", "curious", "wondering", "hoping", "appreciate", "assist", "sorry",
		"please", "kindly", "need", "want", "like", "help", "let", "thank", "thanks", "hi", "hello", "hey":
		return Filler
	case "all", "every", "both", "either", "more", "most", "much", "many", "few", "several", "one", "own", "same",
		"something", "anything", "everything", "someone", "anyone", "thing", "things", "way",
		"up", "down", "out", "off", "over", "under", "after", "before", "between", "during", "within", "without",
		"across", "around", "among", "regarding", "including", "using", "based",
		"now", "today", "tonight", "tomorrow", "yesterday", "again", "still", "already", "even", "ever", "never", "only", "well", "however",
		"first", "next", "finally", "additionally", "yes", "ok", "okay", "sure", "good", "great", "best",
		"know", "think", "tell", "say", "give", "provide", "try", "trying", "use", "able", "going", "looking",
		"see", "check", "explore", "discover", "gather", "suggest", "recommend", "perform", "ensure", "understand", "determine", "identify",
		"specific", "particular", "certain", "various", "different", "multiple", "additional", "possible", "available",
		"related", "relevant", "associated", "corresponding", "given", "specified", "provided", "used", "named", "called",
		"current", "currently", "latest", "recent", "recently", "upcoming", "last", "past", "previous", "since", "until", "ago", "instead",
		"two", "three", "four", "five", "six", "seven", "eight", "nine", "ten":
		return Vague
	case "get", "fetch", "retrieve", "read", "view", "display", "obtain":
		return get
	case "list", "enumerate", "show":
		return list
	case "search", "find", "lookup", "look", "query", "locate":
		return search
	case "create", "make", "add", "new", "generate", "insert":
		return create
	case "update", "edit", "modify", "change", "set", "alter":
		return update
	case "delete", "remove", "erase", "drop", "destroy", "purge":
		return remove
	case "run", "execute", "invoke", "launch", "start", "trigger":
		return run
	case "stop", "cancel", "halt", "terminate", "kill", "abort":
		return stop
	case "calculate", "compute":
		return calculate
	case "send", "transmit":
		return send
	}
	return Content
}

// IsFiller reports whether a word from [Splitter.Split] says nothing about a task.
func IsFiller(word []byte) bool { return ClassOf(word) == Filler }

// IsSubject reports whether a word of a tool's name says what the tool is about. A name such as "R2" does so
// as a whole. Verbs, numbers, scraps and the words that any tool might be called do not.
func IsSubject(w Word) bool {
	if ClassOf(w.Text) != Content || w.Text[0] <= '9' {
		return false
	}
	if w.Extra {
		return w.Parts == 2 && len(w.Text) <= 4 && w.Text[len(w.Text)-1] <= '9'
	}
	switch string(w.Text) {
	case "tool", "tools", "api", "mcp", "function", "info", "information", "detail", "details", "data", "write", "manage":
		return false
	}
	return len(w.Text) > 2
}

// Searches reports whether the class is that of "search" and "find".
func (c Class) Searches() bool { return c == search }

// Lists reports whether the class is that of "list".
func (c Class) Lists() bool { return c == list }
