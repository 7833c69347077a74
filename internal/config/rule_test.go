package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/store/model"
)

const excluding = `feeds: [{name: blog, url: "https://example.org/", tags: [news]}]
webhooks:
  - url: https://example.org/hook
    exclude:
      - `

func TestARuleIsSpeltAsInTheCLI(t *testing.T) {
	t.Setenv("BLOG", "blog")
	for written, want := range map[string]model.Rule{
		`sponsored`:                    {Match: "sponsored"},
		`"title:sponsored"`:            {Match: "sponsored", Field: "title"},
		`Title:Sponsored`:              {Match: "Sponsored", Field: "title"},
		`title: sponsored`:             {Match: "sponsored", Field: "title"},
		`title: "text: a memoir"`:      {Match: "text: a memoir", Field: "title"},
		`feed=Blog:tag=news:url:/ad/`:  {Match: "/ad/", Field: "url", FeedID: 1, Tag: "news"},
		`feed=${BLOG}:title: 007`:      {Match: "007", Field: "title", FeedID: 1},
		`"ad: buy"`:                    {Match: "ad: buy"},
		`{match: "author: unknown"}`:   {Match: "author: unknown"},
		`'{"match": "text: a story"}'`: {Match: "text: a story"},
	} {
		c := load(t, excluding+written)
		if diff := cmp.Diff([]model.Rule{want}, c.Objects.Webhooks[0].Exclude); diff != "" || len(c.Warnings) > 0 {
			t.Errorf("%s: %q %s", written, c.Warnings, diff)
		}
		if err := holdToSchema(schema(t), excluding+written); err != nil {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func TestARuleThatWouldExcludeNothingIsReported(t *testing.T) {
	for written, want := range map[string]string{
		`feed=blag:ad`:      `5: webhooks[0].exclude[0].feed: no feed in this file is named "blag"`,
		`feed=:ad`:          "5: webhooks[0].exclude[0]: the name after feed= is missing",
		`"title:"`:          "5: webhooks[0].exclude[0]",
		`{title:sponsored}`: "put a space after",
		`ad: buy`:           "unknown key",
	} {
		if got := strings.Join(problems(t, excluding+written), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
	if got := load(t, excluding+`{match: "title:sponsored"}`).Warnings; len(got) != 1 || !strings.Contains(got[0], "those very words") {
		t.Errorf("warnings: %q", got)
	}
}
