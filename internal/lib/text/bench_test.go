package text

import (
	"testing"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
)

func BenchmarkVisible(b *testing.B) { forEachLanguage(b, func(p *texttest.Post) { Visible(p.HTML) }) }

func BenchmarkVisibleWithoutTags(b *testing.B) {
	forEachLanguage(b, func(p *texttest.Post) { Visible(p.Summary) })
}

func BenchmarkLine(b *testing.B) { forEachLanguage(b, func(p *texttest.Post) { Line(p.Summary) }) }

func BenchmarkFold(b *testing.B) { forEachLanguage(b, func(p *texttest.Post) { Fold(p.Summary) }) }

func forEachLanguage(b *testing.B, read func(*texttest.Post)) {
	for _, language := range texttest.Languages {
		b.Run(language.Name, func(b *testing.B) {
			posts := language.Posts()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				read(&posts[i%len(posts)])
			}
		})
	}
}
