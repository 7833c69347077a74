// Package texttest makes typical posts for benchmarks.
package texttest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode/utf8"
)

// A Post has a summary of 300 characters, and about 1 KB of HTML that says something else.
type Post struct {
	URL, Title, Author, Summary, HTML string
	Categories                        []string
}

// A Language is a source of posts.
type Language struct {
	Name  string
	space string // between words
	prose string // the words to draw from
}

// Languages differ in how much of their text is ASCII.
var Languages = []Language{
	{"English", " ", `The harbour authority said on Tuesday that it would replace the old tide gauge, which has stood
		at the end of the north pier since 1962. Engineers found rust in the housing last winter, and readings have
		drifted by several centimetres. It’s not an emergency — ships still rely on their own instruments — but local
		fishermen say they’ve noticed the difference. A new sensor will send measurements every minute to a public
		website, where anyone can download them. Meanwhile, researchers at the university are comparing six decades of
		paper records with satellite data to learn how quickly the water is rising. Their first results suggest that
		spring floods now arrive earlier and last longer than people remember. We were surprised by how much was
		written in the margins, explained Maria Jensen, who leads the project. Volunteers have already typed up about
		half of the notebooks, and more help would be welcome. The council will vote next month on whether to raise the
		sea wall or move the coastal road inland. Both options are expensive, and neither is popular with shop owners,
		who fear losing summer visitors during construction. Version 2.4 of the open source software behind the
		forecast fixes a bug in time zones, improves memory use, and adds support for exporting charts.`},
	{"German", " ", `Die Hafenbehörde erklärte am Dienstag, dass sie den alten Pegel ersetzen wird, der seit 1962 am Ende
		der nördlichen Mole steht. Ingenieure fanden im letzten Winter Rost im Gehäuse, und die Messwerte weichen um
		mehrere Zentimeter ab. Ein Notfall ist das nicht – große Schiffe verlassen sich auf eigene Geräte. Ein neuer
		Sensor soll jede Minute Daten an eine öffentliche Seite senden. Über die Straße entscheidet der Rat im März.`},
	{"Russian", " ", `Администрация порта сообщила во вторник, что заменит старый уровнемер, который стоит в конце
		северного пирса с 1962 года. Прошлой зимой инженеры нашли ржавчину в корпусе, а показания сместились на
		несколько сантиметров. Это ещё не авария — суда полагаются на свои приборы. Новый датчик будет каждую минуту
		отправлять измерения на открытый сайт. Совет решит в марте, поднимать ли дамбу или переносить дорогу.`},
	{"Japanese", "", `港湾 当局は 火曜日、 1962年から 北の 桟橋に ある 古い 潮位計を 交換すると 発表した。 技術者が 昨年の 冬に
		さびを 見つけ、 測定値は 数センチ ずれて いた。 緊急では ないが、 地元の 漁師は 違いに 気づいて いる。 新しい センサーは
		毎分 データを 公開 サイトへ 送り、 誰でも ダウンロード できる。 議会は 来月、 堤防を 高く するか 道路を 移すかを 決める。`},
}

// Posts returns the same posts every time. They are too many for a processor to learn their branches.
func (l Language) Posts() []Post {
	w := writer{rand.New(rand.NewPCG(1, 2)), strings.Fields(l.prose), l.space}
	posts := make([]Post, 500)
	for i := range posts {
		posts[i] = Post{
			URL: w.url(), Title: w.text(50), Author: w.text(10), Categories: []string{w.text(5), w.text(5)},
			Summary: w.text(300), HTML: w.html(),
		}
	}
	return posts
}

type writer struct {
	random *rand.Rand
	words  []string
	space  string
}

func (w writer) url() string {
	return fmt.Sprintf("https://news.example.com/2026/%x", w.random.Uint32())
}

func (w writer) word() string { return w.words[w.random.IntN(len(w.words))] }

func (w writer) text(characters int) string {
	s := w.word()
	for utf8.RuneCountInString(s) < characters {
		s += w.space + w.word()
	}
	return s
}

func (w writer) html() string {
	run := func(bytes int) string {
		s := w.word()
		for len(s) < bytes {
			s += w.space + w.word()
		}
		return s
	}
	link := func() string { return fmt.Sprintf(`<a href="%s" rel="nofollow">%s</a>`, w.url(), run(12)) }
	return fmt.Sprintf("<p>%s %s %s</p>\n<p>%s &amp; %s <em>%s</em> %s</p>\n<p>%s %s %s</p>",
		run(150), link(), run(100), run(100), run(80), run(8), run(80), run(150), link(), run(100))
}
