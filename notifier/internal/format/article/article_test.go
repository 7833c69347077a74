package article

import (
	"runtime"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// testStyle shows its padding as "·".
var testStyle = Style{
	Escape: strings.Clone, EscapeCode: strings.Clone,
	Anchor: func(link, line string) string { return "[" + line + "](" + link + ")" },
	Bold:   Both("**"), Italic: Both("_"), Struck: Both("~"), Code: Both("`"), Fence: [2]string{"```\n", "\n```"},
	Pad: "·", QuoteLine: "> ", Bullet: "- ", Nests: true,
}

func source(fragment string) Source {
	return Source{HTML: fragment, Resolve: func(reference string) string {
		if strings.HasPrefix(reference, "http") {
			return reference
		}
		return ""
	}}
}

func read(fragment string) Article {
	a, _ := Read(source(fragment), 1<<20)
	return a
}

func TestWrite(t *testing.T) {
	for fragment, want := range map[string]string{
		"  one\n two <p> three</p>four<br>five<br> <br>six": "one two\n\nthree\n\nfour\nfive\n\nsix",
		"<b> bold </b><i>x <b>y</b></i>, z":                 "**bold** _x_ **_y_**, z",
		"un<b>believ</b>able":                               "un·**·believ·**·able",
		"<b></b><a href='http://a'> </a>":                   "",
		"<b>open<p>on</b> off</i></ul>":                     "**open**\n\n**on**\n\noff",

		"<a href='http://a'>see <code>x</code> <b>y</b></a> <a href='ftp://b'>z</a>": "[see x y](http://a) z",
		"At http://a/b_c, or [x](http://d) <code>http://e</code>":                    "At [http://a/b_c](http://a/b_c), or [x](http://d) `http://e`",

		"<ul><li>a<li>b<ol start=9><li>c<li><p>d<p>e</ol>f</ul>":             "- a\n- b\n  9. c\n  10. d\n\n      e\n\n  f",
		"<ul><li>a</li><ul><li>b</li></ul><li><ul><li>c</ul></ul>":           "- a\n  - b\n- c",
		"<blockquote>a<blockquote><ul><li>b</ul></blockquote></blockquote>c": "> a\n> \n> - b\n\nc",

		"<code>a`b</code><pre>\n<b>x</b>\t```<br>`y`\x1b\n</pre><pre> </pre>": "`aˋb`\n\n```\nx\tˋˋˋ\n`y`\n```",
		"<table><tr><td>a</td> <td>b</td></tr> <tr><td></td><td>c</table>":    "a | b\n| c",
		"a<script>x<b>y</script><style>z</style><svg><svg/>w</svg>b":          "ab",

		"<table><tr><th>a<th>b<th>c</tr><tr><td>&nbsp;<td>2<td>3<tr><td>1<td><td>3<tr><td colspan=2>1<td>3</table>x": "**a** | **b** | **c**\n| 2 | 3\n1 | | 3\n1 | | 3\n\nx",
		"<table><tr><td><p>1</p></td><td><br></td><td><p>3</p><p>more</p></td><td></td></table>x":                    "1 | | 3\n\nmore\n\nx",
		"See <a href='http://e' data-embed='iframe'></a><a href='http://a'></a>":                                     "See [Embedded content](http://e)",

		"<img src='http://c' alt='Ha?' title='Ha?'>after":                              "[Image](http://c)\n_Ha?_\nafter",
		"<a href='http://a'><img src='http://c' alt='Cat'></a>":                        "[Cat](http://a)",
		"Hi <img src='http://e' alt='🙂'><img src='http://t' width=1 height=1>":         "Hi 🙂",
		"<video src='http://v'></video><audio><source src='http://s'></audio> 2<sup>8": "[Video](http://v) [Recording](http://s) 2^8",
	} {
		if got := testStyle.Write(read(fragment)); got != want {
			t.Errorf("%s\n got %q\nwant %q", fragment, got, want)
		}
	}
}

func TestWriteHTMLNestsLists(t *testing.T) {
	style := testStyle
	style.Quote = Tag("blockquote")
	const fragment = `<ol start="3"><li>a<ul><li>b</li></ul><p>c</p></li><li>d</li></ol><ul><li>e</li></ul>` +
		`<blockquote><ol><li>f</li></ol></blockquote><p>g</p>`
	if got := style.WriteHTML(read(fragment)); got != fragment {
		t.Error(got)
	}
}

func TestCutKeepsWordsLinksAndMarksWhole(t *testing.T) {
	a := read("<b>one two</b> <a href='http://a'>a link</a><pre>x = 1\ny = 2</pre>ééé")
	for size, want := range map[int]string{
		0:  "…",
		6:  "**one** …",
		12: "**one two** …",
		14: "**one two** [a link](http://a) …",
		23: "**one two** [a link](http://a)\n\n```\nx = 1\n```\n\n…",
		28: "**one two** [a link](http://a)\n\n```\nx = 1\ny = 2\n```\n\né …",
	} {
		if got := testStyle.Write(a.Cut(size, "http://rest")); got != want+"\n\n[Read more](http://rest)" {
			t.Errorf("%d: %q", size, got)
		}
	}
}

func TestSectionsCloseTheirMarkup(t *testing.T) {
	a := read("<pre>" + strings.Repeat("line\n", 200) + "</pre><b>" + strings.Repeat("word ", 200) + "</b>")
	sections := testStyle.Sections(a, 300)
	for _, s := range sections {
		if len(s) > 300 || strings.Count(s, "```")+strings.Count(s, "**") != 2 {
			t.Errorf("%q", s)
		}
	}
	if all := strings.Join(sections, " "); strings.Count(all, "line") != 200 || strings.Count(all, "word") != 200 {
		t.Errorf("text is lost: %q", all)
	}
}

func TestAPageHasOnlyItsOwnMarkup(t *testing.T) {
	for fragment, want := range map[string]string{
		`</div></td><p onclick="x" style="y" class="z" dir="rtl">a<b>b`:                    `<p dir="rtl">a<b>b</b></p>`,
		`<a href="http://e" data-embed="iframe"></a>`:                                      `<a href="http://e">Embedded content</a> `,
		`<form action="http://f"><input name="p"><button>Go</button>a</form>`:              `<div>a</div>`,
		`<script>x</script><style>y</style><iframe src="http://i"></iframe><!--c-->&lt;b>`: `&lt;b&gt;`,
		`<a href="javascript:x">a</a><a href='http://a"b' target="t">b</a><base href="x">`: `a<a href="http://a&#34;b">b</a>`,
		`<table><tr><td colspan="2" width="x" background="http://b">a`:                     `<table style="border-spacing:12px 2px"><tr><td colspan="2">a</td></tr></table>`,
		`<img src="http://c" title="<Why?>" onerror="x"><img src="http://t" width="1">`: `<img src="http://c" alt="" title="&lt;Why?&gt;" ` +
			`style="max-width:100%;height:auto">` + hoverStart + `&lt;Why?&gt;</i>`,
	} {
		if got := ReadPage(source(fragment), 1000); got.HTML != want || !got.Whole {
			t.Errorf("%s: %+v", fragment, got)
		}
	}
	if got := ReadPage(source("<ul><li><b>one two three"), 20); got.HTML != "<ul><li><b>one two …</b></li></ul>" || got.Whole {
		t.Errorf("%+v", got)
	}
}

func TestMemoryIsInProportionToTheHTML(t *testing.T) {
	const size = 256 << 10
	for _, unit := range []string{"<ul><li>x", "<blockquote>x", "<b><i>x", "<p><b>x</p>", "</b>", "x", "x ", "<a href='http://a'>x</a>y", "<pre>x", "<td colspan=99>x"} {
		src := source(strings.Repeat(unit, size/len(unit)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		a, _ := Read(src, 64<<10)
		written := len(testStyle.Write(a)) + len(ReadPage(src, 64<<10).HTML)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100*size || written > 2*size {
			t.Errorf("%s: allocated %d bytes, and wrote %d", unit, allocated, written)
		}
	}
}

func FuzzHTMLStaysBalanced(f *testing.F) {
	f.Add("<ul><li>a<ol><li><pre>b</pre></ol><blockquote>c</ul><blockquote><ul><ul><li>d<img title=e>", 5)
	f.Fuzz(func(t *testing.T, fragment string, size int) {
		style := Style{Escape: html.EscapeString, EscapeCode: html.EscapeString, Bold: Tag("b"), Fence: Tag("pre"), Quote: Tag("blockquote")}
		style.Anchor = func(_, line string) string { return html.EscapeString(line) }
		a := read(fragment).Cut(max(size, 0), "")
		for _, marked := range append(style.Sections(a, 50), style.WriteHTML(a), ReadPage(source(fragment), size).HTML) {
			var open []string
			for z := html.NewTokenizer(strings.NewReader(marked)); z.Next() != html.ErrorToken; {
				switch tag := z.Token(); {
				case tag.Type == html.StartTagToken && !voidElements[tag.Data]:
					open = append(open, tag.Data)
				case tag.Type == html.EndTagToken && (len(open) == 0 || open[len(open)-1] != tag.Data):
					t.Fatalf("</%s> closes nothing in %s", tag.Data, marked)
				case tag.Type == html.EndTagToken:
					open = open[:len(open)-1]
				}
			}
			if len(open) > 0 {
				t.Fatalf("%v are open in %s", open, marked)
			}
		}
	})
}
