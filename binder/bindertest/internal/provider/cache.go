package provider

import "sync"

// A Segment is the smallest part of a request that the cache matches or misses as a whole.
type Segment struct {
	Key    Digest // equal for segments that the model reads alike
	Text   string // what is billed
	images []Picture

	Breakpoint bool // Anthropic: marked with cache_control
	Joined     bool // Anthropic: takes no position of its own in the look-back
}

const (
	imageTokens = 85 // a flat price, whatever the size
	lookBack    = 20 // positions that Anthropic tries from each breakpoint
)

// Usage counts tokens. Input includes cached and written.
type Usage struct{ Input, Cached, Written, Output int }

// A CachePolicy says where a provider keeps prefixes.
type CachePolicy int

// The policies.
const (
	Automatic       CachePolicy = iota // everywhere, and writes are not reported
	AutomaticBilled                    // everywhere, and writes are reported
	AtBreakpoints
)

// PromptCache remembers the prefixes of answered requests. It is safe for concurrent use.
type PromptCache struct {
	count   func(string) int
	minimum int

	mu       sync.Mutex
	prefixes map[Digest]bool
	counted  map[Digest]int // by segment key, so that history is tokenized once
}

// NewPromptCache returns an empty cache. count may be nil, and minimum is the length of the shortest prefix that is kept.
func NewPromptCache(count func(string) int, minimum int) *PromptCache {
	if count == nil {
		count = func(text string) int { return (len(text) + 3) / 4 }
	}
	return &PromptCache{count: count, minimum: minimum, prefixes: map[Digest]bool{}, counted: map[Digest]int{}}
}

// A prefix is a request up to the end of one segment.
type prefix struct {
	key      Digest
	tokens   int
	position int
}

// Bill compares a request with those before it, and remembers it if keep is set.
func (c *PromptCache) Bill(r *Request, policy CachePolicy, output string, keep bool) Usage {
	c.mu.Lock()
	defer c.mu.Unlock()

	prefixes := c.measure(r)
	u := Usage{Output: c.tokens(output)}
	// Walk backwards, so that reach is the earliest position that a later breakpoint looks at.
	reach, stored := len(prefixes)+1, 0
	for i := len(prefixes) - 1; i >= 0; i-- {
		p := prefixes[i]
		u.Input = max(u.Input, p.tokens)
		if p.tokens < c.minimum {
			break
		}
		entry := policy != AtBreakpoints || r.Segments[i].Breakpoint
		if entry {
			reach, stored = p.position-lookBack+1, max(stored, p.tokens)
		}
		if p.position >= reach && c.prefixes[p.key] {
			u.Cached = max(u.Cached, p.tokens)
		}
		if entry && keep {
			c.prefixes[p.key] = true
		}
	}
	if policy != Automatic {
		u.Written = stored - u.Cached
	}
	return u
}

// Size returns how many tokens a request has.
func (c *PromptCache) Size(r *Request) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	prefixes := c.measure(r)
	return prefixes[len(prefixes)-1].tokens
}

func (c *PromptCache) measure(r *Request) []prefix {
	prefixes := make([]prefix, len(r.Segments))
	p := prefix{key: Hash(r.Model)}
	for i, s := range r.Segments {
		n, ok := c.counted[s.Key]
		if !ok {
			n = c.tokens(s.Text) + len(s.images)*imageTokens
			c.counted[s.Key] = n
		}
		p.key, p.tokens = p.key.Then(s.Key), p.tokens+n
		if !s.Joined {
			p.position++
		}
		prefixes[i] = p
	}
	return prefixes
}

func (c *PromptCache) tokens(text string) int {
	if text == "" {
		return 0
	}
	return c.count(text)
}

// ToolBlock gathers definitions into one segment: a change to any of them misses all.
type ToolBlock struct {
	Key  Digest
	Text []byte
}

// Add appends a definition.
func (b *ToolBlock) Add(fingerprint, billed string) {
	b.Key = b.Key.Then(Hash(fingerprint, billed))
	b.Text = append(b.Text, billed...)
}

// Segment returns the definitions so far, under labels that tell one kind of block from another.
func (b *ToolBlock) Segment(labels ...string) Segment {
	return Segment{Key: Hash(labels...).Then(b.Key), Text: string(b.Text)}
}
