package admin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

const (
	maxIdempotencyKey = 255
	replyRetention    = 24 * time.Hour
	maxKeptReply      = 4 << 20
	maxKeptBytes      = 64 << 20 // of one user's replies in a day; admin has no limit

	// A repeat waits for the first request by reading the store, since another
	// process may be serving that.
	repeatWait = 10 * time.Second
	repeatPoll = 50 * time.Millisecond

	// A request that has no reply after this long is taken to have died with its process.
	longestRequest = 15 * time.Minute
)

// An IdempotentRequest is one that is done at most once, however often it is sent.
type IdempotentRequest struct {
	Key    string // the Idempotency-Key
	APIKey string // empty for a local caller
	Hash   string // of all that tells it from another request
}

// A Reply is what a repeated request gets again.
type Reply struct {
	Status int    `json:"status"`
	ETag   string `json:"etag,omitempty"`
	Body   []byte `json:"body"`
}

// A keptRequest is stored from before a request is done. It is encrypted with the
// caller's two keys, neither of which is stored, since a reply may hold a secret.
type keptRequest struct {
	Hash      string    `json:"hash"`
	StartedAt time.Time `json:"started"`
	Done      bool      `json:"done,omitempty"`
	Reply     *Reply    `json:"reply,omitempty"` // nil if it was too large to keep
}

var errKeyInUse = errors.New("the idempotency key is in use")

// Once calls do and keeps its reply, unless c has sent r in the last 24 hours: then
// it returns the first reply, with replayed set. If do fails, r may be sent again.
// If the process dies in do, r is never done again, since it may have taken effect.
func (a *Admin) Once(ctx context.Context, c Caller, r IdempotentRequest, do func() (Reply, error)) (reply Reply, replayed bool, err error) {
	if r.Key == "" || len(r.Key) > maxIdempotencyKey {
		return Reply{}, false, fail(wire.CodeInvalid, "an Idempotency-Key must have 1 to %d bytes; use a random UUID", maxIdempotencyKey)
	}
	first, err := a.reserve(ctx, c, r)
	if err != nil {
		return Reply{}, false, err
	}
	if first != nil {
		return *first, true, nil
	}
	reply, err = do()
	var saveErr error
	if err == nil {
		saveErr = a.keepReply(c, r, reply)
	} else {
		saveErr = a.store.UpdateRecord(r.recordKey(c), func(record *model.Record) error {
			record.Value = nil
			return nil
		})
	}
	if saveErr != nil {
		a.options.Logger.Error("the outcome of a request was not saved, so a repeat of it will be refused", "user", c.Name, "error", saveErr)
	}
	return reply, false, err
}

// reserve takes r's key and returns nil, or returns the reply of the request that has it.
func (a *Admin) reserve(ctx context.Context, c Caller, r IdempotentRequest) (*Reply, error) {
	giveUp := time.After(repeatWait)
	for {
		record, err := a.store.Record(r.recordKey(c))
		if err != nil {
			return nil, err
		}
		if record.Value == nil {
			if err := a.takeKey(c, r); !errors.Is(err, errKeyInUse) {
				return nil, err
			}
			continue
		}
		if reply, err := r.replay(record, time.Now()); reply != nil || err != nil {
			return reply, err
		}
		select {
		case <-time.After(repeatPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			err := fail(wire.CodeInProgress, "the first request with this Idempotency-Key has not ended; try again")
			err.RetryAfter = 1
			return nil, err
		}
	}
}

func (a *Admin) takeKey(c Caller, r IdempotentRequest) error {
	kept, err := a.store.Record(keptBytesKey(c))
	if err != nil {
		return err
	}
	if parseID(string(kept.Value)) >= maxKeptBytes {
		return rateLimited(time.Until(kept.ExpiresAt), fmt.Sprintf("at most %d MB of replies are kept for a user's idempotency keys in a day", maxKeptBytes>>20))
	}
	started := r.record(keptRequest{StartedAt: time.Now()})
	return a.store.UpdateRecord(r.recordKey(c), func(record *model.Record) error {
		if record.Value != nil {
			return errKeyInUse
		}
		*record = started
		return nil
	})
}

func (a *Admin) keepReply(c Caller, r IdempotentRequest, reply Reply) error {
	kept := keptRequest{Done: true}
	if len(reply.Body) <= maxKeptReply {
		kept.Reply = &reply
	}
	done := r.record(kept)
	err := a.store.UpdateRecord(r.recordKey(c), func(record *model.Record) error {
		*record = done
		return nil
	})
	if err != nil || c.IsAdmin() {
		return err
	}
	return a.store.UpdateRecord(keptBytesKey(c), func(total *model.Record) error {
		if total.Value == nil {
			total.ExpiresAt = done.ExpiresAt
		}
		total.Value = strconv.AppendInt(nil, parseID(string(total.Value))+int64(len(done.Value)), 10)
		return nil
	})
}

func keptBytesKey(c Caller) string { return fmt.Sprint("idempotency-bytes/", c.UserID) }

func (r IdempotentRequest) recordKey(c Caller) string {
	return fmt.Sprintf("idempotency/%d/%x", c.UserID, sha256.Sum256([]byte(r.Key)))
}

func (r IdempotentRequest) secret() string { return r.APIKey + "\n" + r.Key }

func (r IdempotentRequest) record(kept keptRequest) model.Record {
	kept.Hash = r.Hash
	plain, _ := json.Marshal(kept) // no field can fail
	return model.Record{Value: seal(r.secret(), plain), ExpiresAt: time.Now().Add(replyRetention)}
}

// replay decides what r gets when its key has a record. Nil for both means wait.
func (r IdempotentRequest) replay(record model.Record, now time.Time) (*Reply, error) {
	var kept keptRequest
	plain, err := unseal(r.secret(), record.Value)
	if err != nil {
		return nil, fail(wire.CodeKeyReused, "this Idempotency-Key was sent with another API key; repeat a request with the same one")
	}
	if err := json.Unmarshal(plain, &kept); err != nil {
		return nil, err
	}
	switch {
	case kept.Hash != r.Hash:
		return nil, fail(wire.CodeKeyReused, "this Idempotency-Key was used for another request; give each request a new one")
	case kept.Done && kept.Reply == nil:
		return nil, fail(wire.CodeKeyReused, "this request was done, but its reply was too large to keep")
	case !kept.Done && now.Sub(kept.StartedAt) > longestRequest:
		return nil, fail(wire.CodeKeyReused, "this request was interrupted; see whether it took effect, and if not, send it with a new Idempotency-Key")
	}
	return kept.Reply, nil
}
