package mcpserve

// A ticket is the state that goes to the client with a question, and comes back with the answer.
// It reads "ID.EXPIRY.SIGNATURE", and the signature also covers what was asked and of whom.

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const minKeyBytes = 32

// Replicas is what the replicas of a server share, so that any of them can take the answer to a
// question that another has asked, and only one of them does. Both fields are required.
type Replicas struct {
	// Key signs the questions. It is a secret of at least 32 random bytes.
	Key []byte
	// Spend records that the answer with this ID has been used, and reports whether it is the first
	// to do so. It must be atomic across the replicas, as SET NX in Redis or an insert under a unique
	// key is. The record is needed until every replica's clock has passed expires. An ID is 26
	// letters and digits.
	Spend func(ctx context.Context, id string, expires time.Time) (first bool, err error)
}

// approvals issues tickets and redeems them.
type approvals Replicas

func newApprovals(shared *Replicas) (*approvals, error) {
	switch {
	case shared == nil:
		// The key ends with the process, and so does the record of what has been spent.
		key := make([]byte, minKeyBytes)
		rand.Read(key)
		return &approvals{Key: key, Spend: (&spentTickets{expiry: map[string]time.Time{}}).spend}, nil
	case len(shared.Key) < minKeyBytes:
		return nil, fmt.Errorf("Replicas.Key needs at least %d bytes", minKeyBytes)
	case shared.Spend == nil:
		return nil, errors.New("Replicas.Spend is nil, so an approval could be used once at each replica")
	}
	return &approvals{Key: slices.Clone(shared.Key), Spend: shared.Spend}, nil
}

func (a *approvals) issue(subject []string, expires time.Time) string {
	return a.ticket(rand.Text(), expires, subject)
}

func (a *approvals) ticket(id string, expires time.Time, subject []string) string {
	head := id + "." + strconv.FormatInt(expires.UnixMilli(), 10)
	mac := hmac.New(sha256.New, a.Key)
	for _, field := range append([]string{"toolcrib approval", head}, subject...) {
		fmt.Fprintf(mac, "%d:%s", len(field), field)
	}
	return head + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// redeem reports whether a ticket was issued for this subject and is still good. If so, it uses it up.
func (a *approvals) redeem(ctx context.Context, ticket string, subject []string) (bool, error) {
	id, rest, _ := strings.Cut(ticket, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	milliseconds, _ := strconv.ParseInt(expiry, 10, 64) // If it is no number, the tickets will differ.
	expires := time.UnixMilli(milliseconds)
	if !hmac.Equal([]byte(ticket), []byte(a.ticket(id, expires, subject))) || !time.Now().Before(expires) {
		return false, nil
	}
	first, err := a.Spend(ctx, id, expires)
	if err != nil {
		return false, fmt.Errorf("mcpserve: recording an approval as used: %w", err)
	}
	// If the ticket has expired meanwhile, the record of an earlier use may just have been dropped.
	return first && time.Now().Before(expires), nil
}

// spentTickets is the record of one process.
type spentTickets struct {
	mu     sync.Mutex
	expiry map[string]time.Time
	// sweepAt is the size at which expired tickets are next dropped.
	sweepAt int
}

func (s *spentTickets) spend(_ context.Context, id string, expires time.Time) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, spent := s.expiry[id]; spent {
		return false, nil
	}
	if now := time.Now(); len(s.expiry) >= s.sweepAt {
		maps.DeleteFunc(s.expiry, func(_ string, expiry time.Time) bool { return expiry.Before(now) })
		s.sweepAt = 2*len(s.expiry) + 1
	}
	s.expiry[id] = expires
	return true, nil
}
