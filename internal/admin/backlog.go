package admin

// lateBacklog says why a user's entries are queued late, or returns "" if they are not.
func (a *Admin) lateBacklog(userID int64) string {
	deferred, err := a.store.DeferredBacklog(userID, 1)
	if err != nil || len(deferred.Events) == 0 {
		return ""
	}
	return "Entries since " + stamp(deferred.Events[0].CreatedAt) + " wait for costly filters, of this webhook or another of yours."
}
