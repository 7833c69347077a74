package record

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/feedlatch/feedlatch/internal/lib/text/texttest"
	"github.com/feedlatch/feedlatch/store/model"
)

func BenchmarkDecodeEvent(b *testing.B) {
	for _, language := range texttest.Languages {
		b.Run(language.Name, func(b *testing.B) {
			var records [][]byte
			at := time.Unix(1_800_000_000, 0)
			for _, p := range language.Posts() {
				data, err := EncodeEvent(model.Event{
					Type: model.ItemCreated, CreatedAt: at,
					Feed: model.Source{Name: "news", Title: "Harbour News", URL: "https://news.example.com/feed.xml", SiteURL: "https://news.example.com/"},
					Entry: model.Entry{
						GUID: p.URL, URL: p.URL, Title: p.Title, Author: p.Author, Categories: p.Categories,
						Summary: p.Summary, ContentHTML: p.HTML, PublishedAt: at,
					},
				})
				if err != nil {
					b.Fatal(err)
				}
				records = append(records, data)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if _, err := DecodeEvent(records[i%len(records)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnEventOfAnySizeOutlastsTheReadingOfTheNext(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var want, got []model.Event
	for i := range 100 {
		e := filled[model.Event]()
		e.Entry.Title = strconv.Itoa(i)
		e.Entry.ContentHTML = strings.Repeat(string(rune('a'+i%26)), random.IntN(2*len(bodyBuffer{})))
		data, err := EncodeEvent(e)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := DecodeEvent(data)
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, e)
		got = append(got, decoded)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
