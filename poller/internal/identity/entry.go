package identity

import (
	"strconv"
	"strings"
	"time"

	"github.com/feedlatch/feedlatch/poller/internal/packed"
)

// Fields are what an entry's keys are made from.
type Fields struct {
	GUID, Link  string
	LinkIsFile  bool      // the entry has no link, and its first enclosure stands in
	InPage      bool      // the entry is a part of a web page, and has no page of its own
	Title, Text string    // plain text
	HTML        string    // the text with its markup
	Date        time.Time // when it was published, or else updated
	Updated     time.Time
	Format1     Format1
}

// Format1 is what a memory of format 1 would have of an entry. Its keys were
// made by other rules of reading, so they may differ for the same bytes.
type Format1 struct {
	Raw         packed.Hash
	TextDiffers bool // the title or text may have been read otherwise
}

// An Entry is what identity knows of one entry of a document.
type Entry struct {
	version

	// The rest is zero in an entry that was recognised by its bytes.
	modified     int64 // the later of its dates
	slug         packed.Hash
	numberedGUID bool // the guid is the link, and a small number after "#"
	linkIsFile   bool
	inPage       bool
	longText     bool
	format1      Format1
}

// longText is the length, in bytes, from which a text is unlikely to be a stock phrase.
const longText = 200

// NewEntry makes the keys of an entry whose bytes have the hash raw. It reports
// false if there is nothing to recognise the entry by.
func NewEntry(f Fields, raw packed.Hash) (Entry, bool) {
	k := keys{guid: guidHash(f.GUID), title: wordsHash(f.Title), text: wordsHash(f.Text)}
	k.link, k.path = linkHashes(f.Link)
	if k == (keys{}) {
		k.text = wordsHash(f.HTML) // a picture, say, and nothing else
	}
	if k == (keys{}) {
		return Entry{}, false
	}
	k.date = unix(f.Date)
	return Entry{
		version:      version{keys: k, raw: raw},
		modified:     max(k.date, unix(f.Updated)),
		slug:         slugHash(f.Link),
		numberedGUID: isNumbered(f.GUID, k.link),
		linkIsFile:   f.LinkIsFile,
		inPage:       f.InPage,
		longText:     len(f.Text) >= longText,
		format1:      f.Format1,
	}, true
}

func unix(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func isNumbered(guid string, link packed.Hash) bool {
	page, number, _ := strings.Cut(guid, "#")
	_, err := strconv.ParseUint(number, 10, 8)
	return err == nil && guidHash(page) == link
}
