package feed

import (
	"testing"
	"time"
)

func TestDates(t *testing.T) {
	const morning, midnight, none = "2026-09-02T06:00:00Z", "2026-09-02T00:00:00Z", "0001-01-01T00:00:00Z"
	for written, want := range map[string]string{
		"Wed, 02 Sep 2026 02:00:00 EDT":                                    morning,
		"Wed, 2 Sep 26 08:00 +0200":                                        morning,
		"Weds, 02 Sept 2026 06:00:00 GMT":                                  morning,
		"Mi, 02 Sep 2026 08:00:00 +0200":                                   morning,
		"Wed, 02 September 2026 08:00:00 +02:00":                           morning,
		"Wed,  2 Sep 2026 08:00:00 +0200 (CEST)":                           morning,
		"Wed Sep 02 2026 08:00:00 GMT+0200 (Central European Summer Time)": morning,
		"2026-09-02 08:00:00 +0200 CEST":                                   morning,
		"2026-09-02t06:00:00z":                                             morning,
		"2026/09/02 06:00:00":                                              morning,
		"20260902T060000Z":                                                 morning,
		"Wed, 02 Sep 2026 08:00:00 MEST":                                   morning,
		"Wed, 02 Sep 2026 15:00:00 JST":                                    morning,
		"Wed, 02 Sep 2026 17:00:00 AEDT":                                   morning,
		"Wed, 02 Sep 2026 14:00:00 +08":                                    morning,
		"2026-09-02 03:00:00 -03":                                          morning,
		"2026-09-02T14:00:00+08":                                           morning,
		"2 Sep 2026 09:00 MSK":                                             morning,
		"Wed, 02 Sep 2026 14:00:00 GMT+8":                                  morning,
		"Wed, 02 Sep 2026 11:30:00 UTC+05:30":                              morning,
		"Wed Sep 2 15:00:00 JST 2026":                                      morning,
		"2026-09-02 15:00:00 JST":                                          morning,
		"mer, 02 set 2026 08:00:00 +0200":                                  morning,
		"mer. 2 septembre 2026 08:00:00 +0200":                             morning,
		"Ср, 02 сен 2026 09:00:00 +0300":                                   morning,
		"2 de septiembre de 2026":                                          midnight,
		"02.09.2026":                                                       midnight,
		"09/20/2026":                                                       "2026-09-20T00:00:00Z",
		"09/09/2026":                                                       "2026-09-09T00:00:00Z",
		"09/02/2026":                                                       none,
		"09-02-2026":                                                       none,
		"9/2/2026 6:00:00 AM":                                              none,
		"Mon, 30 Nov -0001 00:00:00 +0000":                                 none,
		"Wed,2 Sep 2026 02:00:00 EDT":                                      morning,
		"Wed, 2 Sep 2026 2:0:0 EDT":                                        morning,
		"Wed Sep 2 02:00:00 2026 EDT":                                      morning,
		"Wed Sep 02, 2026 6:00 am":                                         morning,
		"02.09.2026 06:00":                                                 morning,
		"26/9/2 06:00":                                                     morning,
		"2026":                                                             none,
		"yesterday":                                                        none,
	} {
		for _, document := range []string{
			rssItem("<title>a</title><pubDate>" + written + "</pubDate>"),
			rssItem("<title>a</title><dc:date>" + written + "</dc:date>"),
			atomEntry("<title>a</title><updated>" + written + "</updated>"),
			jsonItem(`"title": "a", "date_published": "` + written + `"`),
		} {
			doc, err := read([]byte(document), feedURL)
			check(t, err)
			if got := doc.Entries[0].PublishedAt.Format(time.RFC3339); got != want {
				t.Errorf("%s: got %s, want %s", document, got, want)
			}
		}
	}
}
