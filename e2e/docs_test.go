package e2e

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
)

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// readPage returns where a Markdown page links to, and its headings as GitHub names their anchors.
func readPage(t *testing.T, page string) (links, anchors []string) {
	t.Helper()
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.Tables))
	parser.Parse([]byte(projectFile(t, page))).Walk(func(n *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch {
		case !entering:
		case n.Type == blackfriday.Link, n.Type == blackfriday.Image:
			links = append(links, string(n.Destination))
		case n.Type == blackfriday.Heading:
			var heading []byte
			for part := n.FirstChild; part != nil; part = part.Next {
				heading = append(heading, part.Literal...)
			}
			anchors = append(anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(string(heading)), ""), " ", "-"))
		}
		return blackfriday.GoToNext
	})
	return links, anchors
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	manual, err := filepath.Glob("../docs/*/*.md")
	if err != nil || len(manual) == 0 {
		t.Fatal("found no manual:", err)
	}
	pages := []string{"README.md", "CONTRIBUTING.md", "docs/architecture.md", "docs/performance.md"}
	listed, _ := readPage(t, "README.md")
	for _, file := range manual {
		page := strings.TrimPrefix(file, "../")
		if pages = append(pages, page); !slices.Contains(listed, page) {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range pages {
		links, _ := readPage(t, page)
		for _, link := range links {
			to, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if to.IsAbs() {
				continue
			}
			target := page
			if to.Path != "" {
				target = path.Join(path.Dir(page), to.Path)
			}
			if _, err := os.Stat("../" + target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if to.Fragment != "" {
				if _, anchors := readPage(t, target); !slices.Contains(anchors, to.Fragment) {
					t.Errorf("%s links to %s, which is none of %q", page, link, anchors)
				}
			}
		}
	}
}
