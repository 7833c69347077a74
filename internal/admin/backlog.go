package admin

import "time"

// lateAfter is how long a user's oldest event awaits fan-out before their webhooks show as delayed.
const lateAfter = 10 * time.Second

// lateBacklog says why a user's entries are queued late, or returns "" if they are not.
func (a *Admin) lateBacklog(userID int64) string {
	since, err := a.store.BacklogSince(userID)
	if err != nil || since.IsZero() || time.Since(since) < lateAfter {
		return ""
	}
	return "Entries since " + stamp(since) + " wait to be queued, because they are many or the filters of one of your webhooks are costly."
}
