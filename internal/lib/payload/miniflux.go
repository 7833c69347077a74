// Package payload has the shapes that the notifier sends and the OpenAPI document
// describes alike. It imports no other package of feedlatch.
package payload

// MinifluxFeed is the feed of a request in the format miniflux.
type MinifluxFeed struct {
	ID         int64 `json:"id"`
	UserID     int64 `json:"user_id"`
	CategoryID int64 `json:"category_id"`
	Category   struct {
		ID    int64  `json:"id"`
		Title string `json:"title"`
	} `json:"category"`
	FeedURL   string `json:"feed_url"`
	SiteURL   string `json:"site_url"`
	Title     string `json:"title"`
	CheckedAt string `json:"checked_at"`
}

// MinifluxEntry is one of its entries.
type MinifluxEntry struct {
	ID          int64               `json:"id"`
	UserID      int64               `json:"user_id"`
	FeedID      int64               `json:"feed_id"`
	Status      string              `json:"status"`
	Hash        string              `json:"hash"`
	Title       string              `json:"title"`
	URL         string              `json:"url"`
	CommentsURL string              `json:"comments_url"`
	PublishedAt string              `json:"published_at"`
	CreatedAt   string              `json:"created_at"`
	ChangedAt   string              `json:"changed_at"`
	Content     string              `json:"content"`
	Author      string              `json:"author"`
	ShareCode   string              `json:"share_code"`
	Starred     bool                `json:"starred"`
	ReadingTime int                 `json:"reading_time"`
	Enclosures  []MinifluxEnclosure `json:"enclosures"`
	Tags        []string            `json:"tags"`
}

// MinifluxEnclosure is a file attached to an entry.
type MinifluxEnclosure struct {
	ID               int64  `json:"id"`
	UserID           int64  `json:"user_id"`
	EntryID          int64  `json:"entry_id"`
	URL              string `json:"url"`
	MimeType         string `json:"mime_type"`
	Size             int64  `json:"size"`
	MediaProgression int64  `json:"media_progression"`
}
