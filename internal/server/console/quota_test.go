package console

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAdminSetsAQuota(t *testing.T) {
	s := newSite(t)
	ann, annsKey := s.user("ann")
	v := s.signIn(must(s.admin.AddKey(admin.Local(), wire.KeyInput{})))
	path := fmt.Sprintf("/users/%d/quota", ann.UserID)

	v.expect(v.post(path, "maxFeeds", "0"), http.StatusBadRequest, "disable the user", `value="0"`)
	v.post(path, "maxFeeds", "7", "minSchedule", "2h")
	v.expect(v.get(path), http.StatusOK, "They have 0 of 7.", "They have 0 of 50.", `value="2h"`)
	v.post(path, "maxFeeds", " ")
	v.expect(v.get(path), http.StatusOK, "They have 0 of 1000.")

	other := s.signIn(annsKey)
	other.expect(other.post(path, "maxFeeds", "9999"), http.StatusForbidden)
}
