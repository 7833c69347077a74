package route

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
	"github.com/feedlatch/feedlatch/store/model"
)

// Words that match nothing have every default field prepared and searched.
func BenchmarkWordsThatDoNotMatch(b *testing.B) {
	r, problem := compileRule(model.Rule{Match: "solar eclipse"}, false)
	if problem != nil {
		b.Fatal(problem)
	}
	for _, language := range texttest.Languages {
		b.Run(language.Name, func(b *testing.B) {
			var events []model.Event
			for _, p := range language.Posts() {
				entry := model.Entry{Title: p.Title, Author: p.Author, Categories: p.Categories, Summary: p.Summary, ContentHTML: p.HTML}
				events = append(events, model.Event{Entry: entry})
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				c := candidate{event: &events[i%len(events)], meter: &meter{}}
				if _, found := r.find(&c); found {
					b.Fatal("the words match")
				}
			}
		})
	}
}
