package poller

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/feedlatch/feedlatch/store/model"
)

// A compactFeed is a feed's settings and status in one string, which takes a
// quarter of the memory of the struct, and which the collector need not look into.
// It never leaves the process, so its layout may change.
//
// It starts with a bit for each field, set if that is not zero. Those fields follow.
type compactFeed string

const maskSize = 8

var writers = sync.Pool{New: func() any { return &coder{written: make([]byte, maskSize)} }}

func compact(info *model.FeedInfo) compactFeed {
	c := writers.Get().(*coder)
	defer writers.Put(c)
	*c = coder{writing: true, written: c.written[:maskSize]}
	c.feed(&info.Feed)
	c.status(&info.Status)
	binary.LittleEndian.PutUint64(c.written, c.mask)
	return compactFeed(c.written)
}

// expand returns what was given to compact, with its times in UTC.
func (f compactFeed) expand() (info model.FeedInfo) {
	c := coder{mask: binary.LittleEndian.Uint64([]byte(f[:maskSize])), unread: string(f[maskSize:])}
	c.feed(&info.Feed)
	c.status(&info.Status)
	return info
}

// A coder writes or reads the fields that it is shown, so that one list serves both ways.
type coder struct {
	writing bool
	mask    uint64
	fields  int // so far
	written []byte
	unread  string
}

func (c *coder) feed(f *model.Feed) {
	number(c, &f.ID)
	number(c, &f.UserID)
	c.text(&f.Name)
	c.text(&f.URL)
	c.text(&f.Schedule)
	c.list(&f.Tags)
	number(c, &f.Backfill)
	c.flag(&f.ByGUID)
	c.table(&f.Headers)
	c.text(&f.Username)
	c.text(&f.Password)
	c.flag(&f.AllowPrivate)
	c.tls(&f.TLS)
	number(c, &f.ExpectEvery)
	number(c, &f.FailingAfter)
	c.text(&f.Select.Item)
	c.text(&f.Select.Title)
	c.text(&f.Select.Link)
	c.text(&f.Select.Date)
	c.text(&f.Select.Text)
	c.flag(&f.FullText)
	c.time(&f.CreatedAt)
	c.flag(&f.FromFile)
	c.time(&f.RetiredAt)
	c.flag(&f.Paused)
	c.text(&f.Disabled)
	c.flag(&f.Suspended)
	c.time(&f.DismissedGap)
	c.text(&f.MissingVariable)
	c.text(&f.MaskedURL)
}

func (c *coder) tls(t **model.TLS) {
	if !c.has(*t != nil) {
		return
	}
	if !c.writing {
		*t = new(model.TLS)
	}
	c.text(&(*t).CAFile)
	c.text(&(*t).CertFile)
	c.text(&(*t).KeyFile)
	c.flag(&(*t).Legacy)
}

func (c *coder) status(s *model.FeedStatus) {
	c.text(&s.Title)
	c.text(&s.SiteURL)
	c.text(&s.MovedTo)
	number(c, &s.Entries)
	c.time(&s.BaselineAt)
	c.time(&s.LastPollAt)
	c.time(&s.LastNewAt)
	c.time(&s.GapAt)
	c.text(&s.Error)
	number(c, &s.Failures)
	c.time(&s.FailingSince)
	c.time(&s.WorkedAt)
	c.time(&s.SilentSince)
	c.bytes(&s.Fetch)
	number(c, &s.Revision)
}

// has moves on to the next field, and reports whether it has a value. set counts only for writing.
func (c *coder) has(set bool) bool {
	bit := uint64(1) << c.fields
	c.fields++
	if c.writing && set {
		c.mask |= bit
	}
	return c.mask&bit != 0
}

// The methods below only read their field while writing.

func (c *coder) flag(b *bool) {
	if c.has(*b) && !c.writing {
		*b = true
	}
}

func number[N ~int | ~int64](c *coder, n *N) {
	switch {
	case !c.has(*n != 0):
	case c.writing:
		c.putInt(int64(*n))
	default:
		*n = N(c.int())
	}
}

func (c *coder) text(s *string) {
	switch {
	case !c.has(*s != ""):
	case c.writing:
		c.putString(*s)
	default:
		*s = c.string()
	}
}

func (c *coder) bytes(b *[]byte) {
	switch {
	case !c.has(len(*b) > 0):
	case c.writing:
		c.putInt(int64(len(*b)))
		c.written = append(c.written, *b...)
	default:
		*b = []byte(c.string())
	}
}

func (c *coder) time(t *time.Time) {
	switch {
	case !c.has(!t.IsZero()):
	case c.writing:
		c.putInt(t.Unix())
		c.putInt(int64(t.Nanosecond()))
	default:
		*t = time.Unix(c.int(), c.int()).UTC()
	}
}

func (c *coder) list(l *[]string) {
	switch {
	case !c.has(len(*l) > 0):
	case c.writing:
		c.putInt(int64(len(*l)))
		for _, s := range *l {
			c.putString(s)
		}
	default:
		*l = make([]string, c.int())
		for i := range *l {
			(*l)[i] = c.string()
		}
	}
}

func (c *coder) table(m *map[string]string) {
	switch {
	case !c.has(len(*m) > 0):
	case c.writing:
		c.putInt(int64(len(*m)))
		for name, value := range *m {
			c.putString(name)
			c.putString(value)
		}
	default:
		*m = map[string]string{}
		for range c.int() {
			name := c.string()
			(*m)[name] = c.string()
		}
	}
}

func (c *coder) putInt(n int64) { c.written = binary.AppendVarint(c.written, n) }

func (c *coder) putString(s string) {
	c.putInt(int64(len(s)))
	c.written = append(c.written, s...)
}

func (c *coder) int() int64 {
	n, size := binary.Varint([]byte(c.unread[:min(len(c.unread), binary.MaxVarintLen64)]))
	c.unread = c.unread[size:]
	return n
}

// string returns a part of the compact feed, and so allocates nothing.
func (c *coder) string() string {
	size := c.int()
	s := c.unread[:size]
	c.unread = c.unread[size:]
	return s
}
