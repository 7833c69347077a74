package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/wire"
)

func TestAFileFarBeyondTheQuotaIsRefusedWhole(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	refusal := ann.refused(wire.CodeTooLarge, "POST /v1/opml", "<opml>%s</opml>", strings.Repeat(`<outline xmlUrl="a.test"/>`, 50_000))
	contains(t, refusal.Message, "you may have 1000 feeds")
	equal(t, len(list[wire.Feed](ann, "/v1/feeds")), 0)
}

func TestAnImportReportsEachFeedPastTheQuota(t *testing.T) {
	r := setup(t)
	ann := r.user("ann")
	ask[wire.User](r.local, "PATCH /v1/users/ann", `{"quota":{"maxFeeds":3}}`)
	var outlines strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&outlines, `<outline xmlUrl="%s/feeds/%d"/>`, r.site.url, i)
	}
	result := ask[wire.ImportResult](ann, "POST /v1/opml", "<opml>%s</opml>", outlines.String())
	equal(t, []int{result.Added, len(result.Problems)}, []int{3, 1997})
	equal(t, result.Problems[1996].Message, result.Problems[0].Message)
}

func TestExplainReadsAllOfALongEntry(t *testing.T) {
	r := setup(t)
	feed := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<rss><channel><item><title>Long</title><description>%s sponsored</description></item></channel></rss>`, strings.Repeat("words ", 10_000))
	}))
	r.addWebhook(r.local, "news", `,"exclude":["sponsored"]`)
	ask[wire.AddedFeed](r.local, "POST /v1/feeds", `{"name":"blog","url":%q,"backfill":1}`, feed)
	r.drain()
	explained := get[wire.Explanation](r.local, "/v1/feeds/blog/explain")
	contains(t, fmt.Sprintf("%+v", explained.Timelines[0].Verdicts[0].Webhooks[0]), "sponsored")
}
