package lane

import (
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/feedlatch/feedlatch/store"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestIdleLaneHasNoGoroutineAndARemovedOneIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st, err := store.Open(store.Options{Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer st.Close()
		w, err := st.AddWebhook(model.Webhook{Name: "hook", URL: "https://hook.test/"}, 0)
		if err != nil {
			t.Fatal(err)
		}
		g := NewGroup(t.Context(), NewEnv(st, func() *Settings { return &Settings{Logger: slog.Default()} }))
		defer g.Close()

		g.Wake(w.ID, Edited)
		if len(g.members) != 0 {
			t.Error("a webhook that has never had a delivery has a lane")
		}
		g.Wake(w.ID, Queued)
		synctest.Wait()
		if m := g.members[w.ID]; m.isRunning || m.lane.state != sending {
			t.Errorf("an idle lane is %v, and running is %t", m.lane.state, m.isRunning)
		}
		if err := st.RemoveWebhook(w.ID, nil); err != nil {
			t.Fatal(err)
		}
		g.Wake(w.ID, Edited)
		synctest.Wait()
		if len(g.members) != 0 {
			t.Error("the lane of a removed webhook is kept")
		}
	})
}
