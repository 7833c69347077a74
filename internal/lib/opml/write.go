package opml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"strings"
)

const partialComment = " This feed has select or full_text, which are not exported. "

type document struct {
	XMLName   xml.Name  `xml:"opml"`
	Version   string    `xml:"version,attr"`
	Namespace string    `xml:"xmlns:feedlatch,attr"`
	Title     string    `xml:"head>title"`
	Outlines  []outline `xml:"body>outline"`
}

type outline struct {
	Text     string    `xml:"text,attr"`
	Title    string    `xml:"title,attr"`
	Type     string    `xml:"type,attr,omitempty"`
	URL      string    `xml:"xmlUrl,attr,omitempty"`
	SiteURL  string    `xml:"htmlUrl,attr,omitempty"`
	Category string    `xml:"category,attr,omitempty"`
	Name     string    `xml:"feedlatch:name,attr,omitempty"`
	Schedule string    `xml:"feedlatch:schedule,attr,omitempty"`
	Identity string    `xml:"feedlatch:identity,attr,omitempty"`
	Comment  string    `xml:",comment"`
	Outlines []outline `xml:"outline"`
}

// Write writes feeds as OPML 2.0. A feed's first tag is its folder, since most
// readers know only one level, and all its tags are its categories.
func Write(w io.Writer, feeds []Feed) error {
	doc := document{Version: "2.0", Namespace: "https://github.com/feedlatch/feedlatch", Title: "feedlatch"}
	folders := map[string]int{}
	for _, f := range feeds {
		title := cmp.Or(f.Title, f.Name)
		o := outline{
			Text: title, Title: title, Type: "rss", URL: f.URL, SiteURL: f.SiteURL,
			Category: strings.Join(f.Tags, ","), Name: f.Name, Schedule: f.Schedule, Identity: f.Identity,
		}
		if f.Partial {
			o.Comment = partialComment
		}
		if len(f.Tags) == 0 {
			doc.Outlines = append(doc.Outlines, o)
			continue
		}
		i, ok := folders[f.Tags[0]]
		if !ok {
			i = len(doc.Outlines)
			folders[f.Tags[0]] = i
			doc.Outlines = append(doc.Outlines, outline{Text: f.Tags[0], Title: f.Tags[0]})
		}
		doc.Outlines[i].Outlines = append(doc.Outlines[i].Outlines, o)
	}
	body, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(body)+"\n")
	return err
}

// CountPartial returns how many Partial feeds there are in what Write wrote.
func CountPartial(written []byte) int { return bytes.Count(written, []byte("<!--"+partialComment)) }
