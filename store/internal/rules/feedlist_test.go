package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedlatch/feedlatch/store/model"
)

func TestStateOfFeed(t *testing.T) {
	for _, c := range []struct {
		standing  model.Standing
		lastError string
		want      FeedState
	}{
		{model.Standing{}, "", FeedWorking},
		{model.Standing{}, "HTTP 500", FeedFailing},
		{model.Standing{Disabled: "410"}, "", FeedFailing},
		{model.Standing{Paused: true}, "HTTP 500", FeedPaused},
		{model.Standing{Paused: true, RetiredAt: now}, "", FeedRetired},
	} {
		same(t, fmt.Sprint(c), StateOfFeed(model.Feed{Standing: c.standing}, model.FeedStatus{Error: c.lastError}), c.want)
	}
}

func TestSearchFindsWholeTagsAndNoSecret(t *testing.T) {
	f := model.Feed{Name: "Blog", URL: "https://me:hunter2@example.org/feed", Tags: []string{"Golang"}}
	text := SearchText(f, model.FeedStatus{Title: "a\tnews\tsite"})
	for query, want := range map[model.FeedQuery]bool{
		{}: true, {Search: "BLOG"}: true, {Search: "example.org"}: true, {Search: "hunter2"}: false,
		{Tag: "golang"}: true, {Tag: "go"}: false, {Tag: "news"}: false,
	} {
		_, tags, _ := strings.Cut(text, "\t")
		same(t, fmt.Sprint(query), strings.Contains(text, SearchTerm(query)) && (query.Tag == "" || HasTag(tags, query.Tag)), want)
	}
}
