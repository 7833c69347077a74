package feed

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/feedlatch/feedlatch/poller/internal/identity"
	"github.com/feedlatch/feedlatch/poller/internal/source"
	"github.com/feedlatch/feedlatch/store/model"
)

// rssOf returns a feed with an entry for each title, the first on top.
func rssOf(titles ...string) string {
	var items strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&items, "<item><title>%[1]s</title><guid>id-%[1]s</guid><link>https://example.org/%[1]s</link></item>", title)
	}
	return channel(items.String())
}

func channel(items string) string {
	return `<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" xmlns:dc="http://purl.org/dc/elements/1.1/">` +
		`<channel><title>Harbour</title><link>https://example.org/</link>` + items + `</channel></rss>`
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Fatalf("got %q, want it to contain %q", fmt.Sprint(got), want)
	}
}

const epoch = 1_800_000_000

type readDocument struct {
	Format, Title, SiteURL string
	Entries                []model.Entry
}

// read returns all that a document lists.
func read(data []byte, from string) (readDocument, error) {
	base, _ := url.Parse(from)
	doc, err := readFeed(data, "", base, nil)
	if err != nil {
		return readDocument{}, err
	}
	return readDocument{doc.Format, doc.Title, doc.SiteURL, doc.Distinct(false)}, nil
}

// readFeed reads a document as a poll with the memory m does.
func readFeed(data []byte, contentType string, from *url.URL, m *identity.Memory) (*source.Document, error) {
	return source.Read(Source{}, source.Reply{Body: data, ContentType: contentType, URL: from}, m)
}
