package feedguess

// A PageError is the error for an HTML page that came in place of a feed.
type PageError struct {
	Feeds []Link // those that the page advertises
}

func (e *PageError) Error() string {
	const cause = "the document is an HTML page, not a feed"
	if len(e.Feeds) == 0 {
		return cause + ", and links to none; check the URL, or follow the page itself with select"
	}
	return cause + "; use a feed that it links to (feedlatch feeds preview lists them)"
}
