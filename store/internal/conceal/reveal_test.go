package conceal

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
	"github.com/feedlatch/feedlatch/store/model"
)

func BenchmarkRevealAnEventWithoutReferences(b *testing.B) {
	for _, language := range texttest.Languages {
		b.Run(language.Name, func(b *testing.B) {
			var events []model.Event
			for _, p := range language.Posts() {
				events = append(events, model.Event{
					Type: model.ItemCreated,
					Feed: model.Source{Name: "news", Title: "Harbour News", URL: "https://news.example.com/feed.xml", SiteURL: "https://news.example.com/"},
					Entry: model.Entry{
						GUID: p.URL, URL: p.URL, Title: p.Title, Author: p.Author, Categories: p.Categories,
						Summary: p.Summary, ContentHTML: p.HTML,
					},
				})
			}
			c := New(nil)
			b.ReportAllocs()
			for i := 0; b.Loop(); i = (i + 1) % len(events) {
				c.RevealEvents(events[i : i+1])
			}
		})
	}
}
