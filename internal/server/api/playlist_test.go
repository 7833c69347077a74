package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/internal/admin"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/internal/testkit/memnet"
	"github.com/feedlatch/feedlatch/internal/validate"
	"github.com/feedlatch/feedlatch/internal/wire"
	"github.com/feedlatch/feedlatch/store/model"
)

func TestAPlaylistWarnsHoweverItIsAdded(t *testing.T) {
	r := setup(t)
	network := memnet.New(t)
	network.Handle("www.youtube.com", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><title>Part 1</title></entry></feed>`)
	}))
	ctx, caller := netguard.WithNetwork(t.Context(), network), admin.Local()
	const feeds = "https://www.youtube.com/feeds/videos.xml?"
	warned := func(warnings []string) int { return strings.Count(strings.Join(warnings, ""), "first 15 videos") }

	in := wire.FeedInput{Feed: model.Feed{Name: "course", URL: "https://www.youtube.com/playlist?list=PL1"}}
	equal(t, warned(must(r.admin.Preview(ctx, caller, in)).Warnings), 1)
	equal(t, warned(must(r.admin.AddFeed(ctx, caller, wire.AddFeed{FeedInput: in})).Warnings), 1)
	equal(t, warned(get[wire.Feed](r.keyed, "/v1/feeds/course").Warnings), 1)

	// A channel's feed and its list of uploads have the newest first.
	opml := fmt.Appendf(nil, `<opml><outline xmlUrl="%splaylist_id=PL2"/><outline xmlUrl="%[1]splaylist_id=UULF1"/><outline xmlUrl="%[1]schannel_id=UC1"/></opml>`, feeds)
	imported := must(r.admin.Import(ctx, caller, opml, admin.ImportOptions{}))
	equal(t, []int{imported.Added, warned(imported.Warnings)}, []int{3, 1})

	_, _, problems := validate.File(r.Settings.Rules, []wire.FeedInput{in}, nil)
	equal(t, warned(pluck(problems, func(p validate.Problem) string { return p.Message })), 1)
}
