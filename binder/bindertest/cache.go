package bindertest

import "sync"

// A segment is the smallest part of a request that the cache matches or misses as a whole.
type segment struct {
	key    digest // equal for segments that the model reads alike
	text   string // what is billed
	images []picture

	breakpoint bool // Anthropic: marked with cache_control
	joined     bool // Anthropic: takes no position of its own in the look-back
}

const (
	imageTokens = 85 // a flat price, whatever the size
	lookBack    = 20 // positions that Anthropic tries from each breakpoint
)

// usage counts tokens. Input includes cached and written.
type usage struct{ input, cached, written, output int }

// A cachePolicy says where a provider keeps prefixes.
type cachePolicy int

const (
	automatic       cachePolicy = iota // everywhere, and writes are not reported
	automaticBilled                    // everywhere, and writes are reported
	atBreakpoints
)

// promptCache remembers the prefixes of answered requests. It is safe for concurrent use.
type promptCache struct {
	count   func(string) int
	minimum int

	mu       sync.Mutex
	prefixes map[digest]bool
	counted  map[digest]int // by segment key, so that history is tokenized once
}

func newPromptCache(count func(string) int, minimum int) *promptCache {
	if count == nil {
		count = func(text string) int { return (len(text) + 3) / 4 }
	}
	return &promptCache{count: count, minimum: minimum, prefixes: map[digest]bool{}, counted: map[digest]int{}}
}

// A prefix is a request up to the end of one segment.
type prefix struct {
	key      digest
	tokens   int
	position int
}

// bill compares a request with those before it, and remembers it if keep is set.
func (c *promptCache) bill(r *request, policy cachePolicy, output string, keep bool) usage {
	c.mu.Lock()
	defer c.mu.Unlock()

	prefixes := c.measure(r)
	u := usage{output: c.tokens(output)}
	// Walk backwards, so that reach is the earliest position that a later breakpoint looks at.
	reach, stored := len(prefixes)+1, 0
	for i := len(prefixes) - 1; i >= 0; i-- {
		p := prefixes[i]
		u.input = max(u.input, p.tokens)
		if p.tokens < c.minimum {
			break
		}
		entry := policy != atBreakpoints || r.segments[i].breakpoint
		if entry {
			reach, stored = p.position-lookBack+1, max(stored, p.tokens)
		}
		if p.position >= reach && c.prefixes[p.key] {
			u.cached = max(u.cached, p.tokens)
		}
		if entry && keep {
			c.prefixes[p.key] = true
		}
	}
	if policy != automatic {
		u.written = stored - u.cached
	}
	return u
}

// size returns how many tokens a request has.
func (c *promptCache) size(r *request) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	prefixes := c.measure(r)
	return prefixes[len(prefixes)-1].tokens
}

func (c *promptCache) measure(r *request) []prefix {
	prefixes := make([]prefix, len(r.segments))
	p := prefix{key: hash(r.model)}
	for i, s := range r.segments {
		n, ok := c.counted[s.key]
		if !ok {
			n = c.tokens(s.text) + len(s.images)*imageTokens
			c.counted[s.key] = n
		}
		p.key, p.tokens = p.key.then(s.key), p.tokens+n
		if !s.joined {
			p.position++
		}
		prefixes[i] = p
	}
	return prefixes
}

func (c *promptCache) tokens(text string) int {
	if text == "" {
		return 0
	}
	return c.count(text)
}

// toolBlock gathers definitions into one segment: a change to any of them misses all.
type toolBlock struct {
	key  digest
	text []byte
}

func (b *toolBlock) add(fingerprint, billed string) {
	b.key = b.key.then(hash(fingerprint, billed))
	b.text = append(b.text, billed...)
}

func (b *toolBlock) segment(labels ...string) segment {
	return segment{key: hash(labels...).then(b.key), text: string(b.text)}
}
