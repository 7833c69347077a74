package source

import "testing"

func TestSanitiseKeepsHoverTextAndAListsStart(t *testing.T) {
	const fragment = `<img src="https://example.org/c.png" alt="Q&amp;A" title="Why? It&#39;s &#34;fine&#34;: 🙂"><ol start="3"><li>a</li></ol>`
	if got, _ := Sanitise(fragment, nil); got != fragment {
		t.Error(got)
	}
}
