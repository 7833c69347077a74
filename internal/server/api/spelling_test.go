package api

import (
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAddingAnotherSpellingOfAnAddressWarns(t *testing.T) {
	r := setup(t)
	r.addFeed(r.keyed, "a", "")
	warnings := func(c client, path string) string {
		return strings.Join(ask[wire.AddedFeed](c, "POST /v1/feeds", `{"url":%q}`, r.site.url+path).Warnings, " ")
	}
	equal(t, warnings(r.keyed, "/feeds/a?page=2"), "")
	equal(t, warnings(r.user("ann"), "/feeds/a/"), "")
	contains(t, warnings(r.keyed, "/feeds/a/?utm_source=x"), `"a" has this address too`)
}
