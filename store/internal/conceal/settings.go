package conceal

import (
	"cmp"
	"sync"

	"github.com/feedlatch/feedlatch/internal/lib/redact"
	"github.com/feedlatch/feedlatch/store/model"
)

// A kind hides and reveals the settings of feeds, or of webhooks.
type kind[T any] struct {
	vault   *vault
	rewrite func(rewrite, *T)
	parts   func(*T) parts

	byID       sync.Map // a revealed[T] for each that has used a variable
	storedURLs sync.Map // their URLs as stored, by the revealed ones
}

// parts are what feeds and webhooks have in common.
type parts struct {
	id      int64
	url     string
	listing *model.Listing
	*model.Standing
}

func feedParts(f *model.Feed) parts       { return parts{f.ID, f.URL, &f.Listing, &f.Standing} }
func webhookParts(w *model.Webhook) parts { return parts{w.ID, w.URL, &w.Listing, &w.Standing} }

// revealed is a feed or webhook as it was last read. It is zero for one that has never used a variable.
type revealed[T any] struct {
	object         T
	url, storedURL string
	tokens         []token // with their words
}

func (k *kind[T]) lastRead(id int64) revealed[T] {
	found, _ := k.byID.Load(id)
	r, _ := found.(revealed[T])
	return r
}

// storedFormOf returns what the database has for a URL that was read from it.
func (r revealed[T]) storedFormOf(url string) string {
	if r.tokens != nil && url == r.url {
		return r.storedURL
	}
	return url
}

// reveal puts an object's tokens back, and returns them. A setting whose variable
// is unset, or has another value, stays as it is stored.
func (k *kind[T]) reveal(object *T) (tokens []token) {
	stored := k.parts(object)
	if !stored.FromFile {
		return nil
	}
	k.vault.recognise(stored.url)
	k.rewrite(func(s string) string {
		isComplete := true
		withTokens := replaceAll(reference, s, func(ref string) string {
			t, found := k.vault.find(ref)
			if !found {
				stored.MissingVariable = cmp.Or(stored.MissingVariable, t.variable)
				isComplete = false
			}
			tokens = append(tokens, t)
			return t.text
		})
		if !isComplete {
			return s
		}
		return withTokens
	}, object)
	url := k.parts(object).url
	if reference.MatchString(stored.url) {
		stored.MaskedURL = replaceAll(reference, stored.url, func(ref string) string { return shown(k.vault.find(ref)) })
		k.storedURLs.Store(url, stored.url)
	}
	if _, isKnown := k.byID.Load(stored.id); isKnown || tokens != nil {
		k.byID.Store(stored.id, revealed[T]{*object, url, stored.url, withWords(tokens)})
	}
	return tokens
}

// shown returns a token as it is shown in a URL.
func shown(t token, found bool) string {
	if found && isShown(t) {
		return t.text
	}
	return redact.Mask
}
