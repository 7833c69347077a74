package console

import (
	"net/http"
	"testing"
	"time"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestUntilIncludesItsDay(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 1)
	created := s.deliveries()[0].CreatedAt
	day := created.Format(time.DateOnly)
	v.expect(v.get("/deliveries?since="+day+"&until="+day), http.StatusOK, "Post 0")
	v.refute(v.get("/deliveries?until="+created.AddDate(0, 0, -1).Format(time.DateOnly)), "Post 0")
	v.refute(v.get("/deliveries?until="+day+"T00:00"), "Post 0")
}

func (s *site) deliveries() []wire.Delivery {
	return must(s.admin.Deliveries(admin.Local(), wire.DeliveryQuery{})).Data
}

func TestRetryOnAStalePage(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.queue(1, 1, 1)
	path := "/deliveries/" + s.deliveries()[0].ID
	v.refute(v.expect(v.get(path), http.StatusOK, "Send now"), `name="again"`)
	s.finish(model.Result{Status: model.Success})
	v.expect(v.post(path+"/retry"), http.StatusOK, "has arrived meanwhile", `name="again"`)
	if d := s.deliveries()[0]; d.Status != wire.StatusSuccess {
		t.Errorf("it is %s again", d.Status)
	}
	must(s.admin.UpdateWebhook(t.Context(), admin.Local(), "1", wire.WebhookPatch{Paused: wire.Set(true)}))
	v.expect(v.post(path+"/retry", "again", "true"), http.StatusOK, "Queued, but not sent yet", "The webhook is paused")
}

func TestOnlyRealFailuresRaiseAnAlarm(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	s.code.Store(http.StatusBadGateway)
	v.expect(v.post("/webhooks/1"), http.StatusOK, "The test failed")
	v.refute(v.expect(v.get("/"), http.StatusOK, "Its last test failed", "1 failed a test"), allIsWell, "Failing", "Healthy")

	s.queue(1, 1, 30)
	one := s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	s.finish(model.Result{Status: model.Failed, Reason: "refused"})
	v.post("/webhooks/1/cancel")
	v.refute(v.expect(v.get("/"), http.StatusOK, "Needs attention", "2 failed deliveries", "<strong>3</strong>failed"), "ancelled")
	v.expect(v.get("/deliveries"), http.StatusOK, `idle">Cancelled`, "Retry 2 failed")

	v.expect(v.post("/deliveries/"+one.String()+"/dismiss"), http.StatusOK, "Dismissed.")
	v.expect(v.post("/deliveries/dismiss"), http.StatusOK, "Dismissed 1 delivery")
	v.expect(v.get("/"), http.StatusOK, "All is well")
}

func TestAFeedsPageSaysCancelled(t *testing.T) {
	s, v := signedInAdmin(t)
	s.follow(admin.Local())
	must(s.admin.UpdateWebhook(t.Context(), admin.Local(), "1", wire.WebhookPatch{Paused: wire.Set(true)}))
	s.announce(admin.Local(), "Tide tables", "https://example.org/tides")
	must(s.notifier.Drain(t.Context()))
	v.expect(v.post("/webhooks/1/cancel"), http.StatusOK, "Cancelled 1 delivery")
	v.refute(v.expect(v.get("/feeds/1"), http.StatusOK, `idle">Cancelled`), "Failed")
}
