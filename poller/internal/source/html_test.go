package source

import (
	"net/url"
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

func TestSanitiseKeepsHoverTextAndAListsStart(t *testing.T) {
	const fragment = `<img src="https://example.org/c.png" alt="Q&amp;A" title="Why? It&#39;s &#34;fine&#34;: 🙂"><ol start="3"><li>a</li></ol>`
	if got, _ := Sanitise(fragment, nil); got != fragment {
		t.Error(got)
	}
}

func TestAnIframeLeavesALinkAndNoWords(t *testing.T) {
	base := &url.URL{Scheme: "https", Host: "example.org"}
	for fragment, link := range map[string]string{
		`<iframe src="//www.youtube.com/embed/dQw4w9WgXcQ?rel=0">No frames</iframe>`: "https://www.youtube.com/watch?v=dQw4w9WgXcQ",
		`<iframe src="https://www.youtube.com/embed/videoseries?list=a"></iframe>`:   "https://www.youtube.com/embed/videoseries?list=a",
		`<iframe src="about:blank" data-src="/map?a&amp;b"/>`:                        "https://example.org/map?a&amp;b",
		`<iframe src="javascript:x"></iframe>`:                                       "",
		`<iframe src="/count" width="0"></iframe>`:                                   "",
	} {
		want := "See:"
		if link != "" {
			want += `<a href="` + link + `" data-embed="iframe"></a>`
		}
		if got, _ := Sanitise("See:"+fragment, base); got != want || text.Visible(got) != "See:" {
			t.Errorf("%s: %s", fragment, got)
		}
	}
}
