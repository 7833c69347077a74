package poller

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A pagedSite lists its posts from latest down to 1, three to a page.
type pagedSite struct {
	latest   int
	broken   int // the page that fails
	requests int
	write    func(w http.ResponseWriter, titles []string, next string)
}

func (s *pagedSite) serve(w http.ResponseWriter, req *http.Request) {
	s.requests++
	page, _ := strconv.Atoi(cmp.Or(req.FormValue("page"), "1"))
	if page == s.broken {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	top := s.latest - 3*(page-1)
	titles := posts(max(top-2, 1), top)
	slices.Reverse(titles)
	s.write(w, titles, fmt.Sprint("?page=", page+1))
}

func posts(first, last int) []string { return numbered(last+1, "post-%d")[first:] }

func pagedRSS(w http.ResponseWriter, titles []string, next string) {
	link := fmt.Sprintf(`<channel><atom:link xmlns:atom="http://www.w3.org/2005/Atom" rel="next" href=%q/>`, next)
	fmt.Fprint(w, strings.Replace(rssOf(titles...), "<channel>", link, 1))
}

func jsonItems(titles []string) string {
	var items []string
	for _, title := range titles {
		items = append(items, fmt.Sprintf(`{"id":%q,"title":%[1]q}`, title))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func followPages(t *testing.T, s *pagedSite, item string) (*rig, int64) {
	r := newRig(t, Options{}, s.serve)
	id := r.add(model.Feed{URL: "https://example.org/news", Select: model.Selectors{Item: item}})
	r.expect(id, Changed)
	return r, id
}

func TestAMendReadsTheNextPagesToo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		date   func(title string) string
		folder string // of the links after the redesign
	}{
		"undated":   {func(string) string { return "" }, ""},
		"new links": {func(string) string { return "" }, "/blog"},
		"dated":     {func(title string) string { return "@2000-01-01T0" + strings.TrimPrefix(title, "post-") + ":10:00Z" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				class, folder := "post", ""
				s := &pagedSite{latest: 4, write: func(w http.ResponseWriter, titles []string, next string) {
					for _, title := range titles {
						fmt.Fprint(w, strings.ReplaceAll(cards(class, title+c.date(title)), `href="`, `href="`+folder))
					}
					fmt.Fprintf(w, "<a rel=next href=%q>Older</a>", next)
				}}
				time.Sleep(5 * time.Hour)
				r, id := followPages(t, s, ".post")
				class, folder, s.latest = "tile", c.folder, 9
				r.expect(id, Failed)
				time.Sleep(5 * time.Hour)
				r.edit(id, func(f *model.Feed) { f.Select.Item = ".tile" })
				r.expect(id, Changed)
				equal(t, "announced", r.announced(), posts(5, 9))
			})
		})
	}
}

func TestNextPagesAreReadUpToAKnownEntry(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		item  string
		write func(http.ResponseWriter, []string, string)
	}{
		"RSS": {"", pagedRSS},
		"JSON Feed": {"", func(w http.ResponseWriter, titles []string, next string) {
			fmt.Fprintf(w, `{"version":"https://jsonfeed.org/version/1.1","next_url":%q,"items":%s}`, next, jsonItems(titles))
		}},
		"a Link header": {"$[*]", func(w http.ResponseWriter, titles []string, next string) {
			w.Header().Set("Link", `<?page=99>; rel="last", <`+next+`>; rel="next"`)
			fmt.Fprint(w, jsonItems(titles))
		}},
		"a web page": {".post", func(w http.ResponseWriter, titles []string, next string) {
			fmt.Fprintf(w, `%s<a rel="next" href=%q>Older</a>`, cards("post", titles...), next)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &pagedSite{latest: 20, write: c.write}
			r, id := followPages(t, s, c.item)
			s.latest = 21
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), posts(21, 21))
			equal(t, "requests without a gap", s.requests, 2)

			s.latest = 28
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), posts(22, 28))
			equal(t, "requests", s.requests, 5)

			s.latest = 29
			r.expect(id, Changed)
			equal(t, "announced afterwards", r.announced(), posts(29, 29))
		})
	}
}

func TestANextPageThatFailsOnceLosesNothing(t *testing.T) {
	t.Parallel()
	s := &pagedSite{latest: 20, broken: 2, write: pagedRSS}
	r, id := followPages(t, s, "")
	s.latest = 25
	contains(t, r.expect(id, Failed).Err, "a next page could not be read")
	s.broken = 0
	r.expect(id, Changed)
	equal(t, "announced", r.announced(), posts(21, 25))
}

func TestAGapThatNextPagesDoNotCloseIsAnEvent(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ broken, failures, firstFound int }{
		"next ten pages":                {0, 0, 68},
		"a next page could not be read": {3, 2, 95},
	} {
		s := &pagedSite{latest: 20, broken: c.broken, write: pagedRSS}
		r, id := followPages(t, s, "")
		s.latest = 100
		for range c.failures {
			r.expect(id, Failed)
		}
		r.expect(id, Changed)
		equal(t, "announced", r.announced(), append(posts(c.firstFound, 100), "feed.gap"))
		contains(t, r.logs.take(), cause)
	}
}

func TestABurstAfterAnEmptyStartIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		archive, latest int // the posts up to the first are from long ago
		undated         bool
		want            []string
	}{
		"to the last page":   {0, 8, false, posts(1, 8)},
		"up to an archive":   {90, 100, false, posts(91, 100)},
		"past the ten pages": {0, 100, false, append(posts(68, 100), "feed.gap")},
		"without dates":      {0, 8, true, posts(6, 8)},
	} {
		t.Run(name, func(t *testing.T) {
			s := &pagedSite{}
			s.write = func(w http.ResponseWriter, titles []string, next string) {
				var items []string
				for _, title := range titles {
					number, _ := strconv.Atoi(strings.TrimPrefix(title, "post-"))
					date := time.Now().Add(time.Duration(number-c.latest) * time.Second).Format(time.RFC3339)
					if number <= c.archive {
						date = time.Date(2001, 1, number, 0, 0, 0, 0, time.UTC).Format(time.RFC3339)
					}
					if c.undated {
						date = ""
					}
					items = append(items, fmt.Sprintf(`{"id":%q,"title":%[1]q,"date_published":%q}`, title, date))
				}
				if len(titles) < 3 {
					next = ""
				}
				fmt.Fprintf(w, `{"version":"https://jsonfeed.org/version/1.1","next_url":%q,"items":[%s]}`, next, strings.Join(items, ","))
			}
			r, id := followPages(t, s, "")
			s.latest = c.latest
			r.expect(id, Changed)
			equal(t, "announced", r.announced(), c.want)
		})
	}
}
