package lane

import (
	"context"
	"log/slog"
	"time"

	"github.com/feedlatch/feedlatch/internal/lib/turns"
	"github.com/feedlatch/feedlatch/notifier/internal/send"
	"github.com/feedlatch/feedlatch/store/model"
)

// LongestSleep bounds every wait for a time of day, because timers notice
// neither a clock that is set nor a machine that is suspended.
const LongestSleep = 30 * time.Second

// BackOff returns how long to wait after a fault on this machine, given the last such wait.
func BackOff(last time.Duration) time.Duration {
	return min(max(2*last, time.Second), LongestSleep)
}

// A Store is the operations of store.Store that lanes use.
type Store interface {
	Webhook(id int64) (model.WebhookInfo, error)
	Event(number int64) (model.Event, error)
	LastEvents(feedID int64, entryIDs []uint64) (map[uint64]int64, error)
	Verdicts(feedID int64) ([]model.Verdict, error)
	Delivery(model.DeliveryID) (model.Job, []model.Attempt, error)
	Deliveries(model.DeliveryQuery) (page []model.Job, next model.DeliveryID, err error)
	NextDue(webhookID int64, now time.Time, busy func(event int64) bool) (job model.Job, next time.Time, err error)
	NextProbe(webhookID int64, busy func(event int64) bool) (model.Job, error)
	Unbatch(model.DeliveryID) error
	Pending(webhookID, from int64) (page []model.Job, more bool, err error)
	Gather(model.Gathering) error
	SaveResult(url string, r model.Result) <-chan error
	Release(ctx context.Context, webhookID int64) error
}

// Settings are what a reload can change.
type Settings struct {
	Client    send.Client
	Retries   []time.Duration // for webhooks without their own; nil if not set
	Logger    *slog.Logger
	OnAttempt func(model.Result) // may be nil
}

// Limits on the entries' text in the requests in flight, in bytes. Rendering
// and sending take a few times as much memory.
const (
	smallRequest = 32 << 10 // one up to this size is not counted: its connection takes as much
	requestBytes = 32 << 20
)

// readers is how many lanes read the store at once. Only then is it known how large their deliveries are.
const readers = 16

// An Env is what all lanes share.
type Env struct {
	Store    Store
	Settings func() *Settings // the present ones

	// One user holds at most half of each, so a receiver that hangs delays only its owner's.
	memory, reading *turns.Pool

	paces    paces
	underWay underWay
}

// NewEnv returns what the lanes of one notifier share.
func NewEnv(st Store, settings func() *Settings) *Env {
	return &Env{
		Store: st, Settings: settings, memory: turns.New(requestBytes), reading: turns.New(readers),
		underWay: underWay{events: map[int64]map[int64]bool{}},
	}
}
