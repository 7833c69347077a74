package admin

import (
	"bytes"
	"fmt"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// noticeLifetime need only outlast a redirect.
const noticeLifetime = 10 * time.Minute

// LeaveNotice keeps data for a session's next visit to a page, in place of any
// that it left before. The data may hold a secret, so it is stored encrypted
// under the session's token.
func (a *Admin) LeaveNotice(token, page string, data []byte) error {
	left := model.Record{Value: seal(token+" "+page, data), ExpiresAt: time.Now().Add(noticeLifetime)}
	return a.store.UpdateRecord(noticeKey(token), func(r *model.Record) error {
		*r = left
		return nil
	})
}

// TakeNotice returns what was left for a page, once, and otherwise nil.
func (a *Admin) TakeNotice(token, page string) ([]byte, error) {
	left, err := a.store.Record(noticeKey(token))
	if err != nil || left.Value == nil {
		return nil, err
	}
	data, _ := unseal(token+" "+page, left.Value)
	if data == nil {
		return nil, nil // It is for another page.
	}
	var taken []byte
	err = a.store.UpdateRecord(noticeKey(token), func(r *model.Record) error {
		taken = nil
		if bytes.Equal(r.Value, left.Value) {
			taken, r.Value = data, nil
		}
		return nil
	})
	return taken, err
}

func noticeKey(token string) string { return fmt.Sprintf("notice/%x", hashKey(token)) }
