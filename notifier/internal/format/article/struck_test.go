package article

import "testing"

func TestMarkFindsStruckTextByItsPlace(t *testing.T) {
	const long = "These shoes are made to last a lifetime."
	for _, c := range []struct{ name, content, plain, want string }{
		{"a price", "<del>$10</del> $5", "$10 $5", "{$10} $5"},
		{"the same words unstruck", "Post is $10. Shoes <s>$10</s> $5", "Post is $10. Shoes $10 $5", "Post is $10. Shoes {$10} $5"},
		{"nested", "<STRIKE><p>a <del>b</del></p><p>c &amp; d</p></STRIKE> e", "a b c & d e", "{a b c & d} e"},
		{"no spaces", "<ruby>価格<rt>かかく</rt></ruby>は<del>千円</del>百円", "価格は千円百円", "価格は{千円}百円"},
		{"cut within", "No: <del>" + long + "</del>", "No: These shoes…", "No: {These shoes}…"},
		{"a caption", "<del>$10</del> $5<figure><figcaption>Shoes</figcaption></figure>" + long, "$10 $5 " + long, "{$10} $5 " + long},
		{"a gap", long + `<p class="credit">By Ann</p><del>$10</del> ` + long, long + " $10 " + long, long + " {$10} " + long},
		{"an excerpt", "Hello. " + long + " <del>$10</del> $5 today", long + " $10 $5 Read on", long + " {$10} $5 Read on"},
		{"other words", "<del>$10</del> $5. " + long, "Shipping these shoes costs $10", "Shipping these shoes costs $10"},
		{"nothing", "<del>$10</del>", "", ""},
	} {
		if got := StrikesOf(c.content).Mark(c.plain, [2]string{"{", "}"}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
