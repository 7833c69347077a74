package date

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"
)

// zoneHours has the offsets of zones by name. A name that several zones share
// goes to the one that feeds most often mean: CST is American, IST Indian.
var zoneHours = func() map[string]float64 {
	zones := map[string]float64{}
	for hours, names := range map[float64]string{
		-11: "SST", -10: "HST", -9: "AKST HDT", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT COT PET",
		-4: "EDT AST CLT BOT VET", -3.5: "NST", -3: "ADT BRT ART CLST UYT", -2.5: "NDT", -2: "BRST",
		0: "GMT UT UTC WET", 1: "CET MET MEZ BST WEST WAT", 2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK EAT TRT IDT",
		3.5: "IRST", 4: "MSD GST", 5: "PKT", 5.5: "IST", 5.75: "NPT", 7: "ICT WIB", 8: "HKT SGT AWST PHT MYT WITA",
		9: "JST KST WIT", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
	} {
		for name := range strings.FieldsSeq(names) {
			zones[name] = hours
		}
	}
	return zones
}()

// A time of day, then a zone's name, and perhaps an offset from that.
var namedZone = regexp.MustCompile(`((?:^|[ T])\d\d?:\d\d?(?::\d\d?(?:\.\d+)?)?(?: ?[AP]M| \d{4})?) ?([A-Z]{2,4})(?: ?([+-])(\d\d?):?(\d\d)?)?( |$)`)

// A time of day, then an offset without minutes, as the time zone database names many zones.
var hoursOffset = regexp.MustCompile(`^(.*\d:\d\d) ?([+-]\d\d)$`)

// withoutZone puts UTC in place of a zone's name, and returns that zone's offset.
// An offset in hours alone is cut off, and returned likewise.
func withoutZone(date string) (string, time.Duration) {
	if m := hoursOffset.FindStringSubmatch(date); m != nil {
		offset, _ := time.ParseDuration(m[2] + "h") // the pattern allows only what parses
		return m[1], offset
	}
	m := namedZone.FindStringSubmatch(date)
	if m == nil {
		return date, 0
	}
	hours, known := zoneHours[m[2]]
	if !known {
		return date, 0
	}
	offset := time.Duration(hours * float64(time.Hour))
	if m[3] != "" {
		offset, _ = time.ParseDuration(m[3] + m[4] + "h" + cmp.Or(m[5], "0") + "m") // the pattern allows only what parses
	}
	return strings.Replace(date, m[0], m[1]+" UTC"+m[6], 1), offset
}

// monthNames has twelve to a line.
const monthNames = `january february march april may june july august september october november december
januar februar märz april mai juni juli august september oktober november dezember
jänner feber mrz - - - - - - - - -
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
januari februari maart april mei juni juli augustus september oktober november december
januari februari marts april maj juni juli augusti september oktober november desember
- - mrt - - - - - - - - -
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь`

// months maps each name, and each start of it from three letters on, to its
// month. A start that two months share maps to zero.
var months = sync.OnceValue(func() map[string]time.Month {
	byName := map[string]time.Month{}
	for i, name := range strings.Fields(strings.ToUpper(monthNames)) {
		month := time.Month(i%12 + 1)
		letters := []rune(name)
		for size := 3; size <= len(letters); size++ {
			start := string(letters[:size])
			if other, taken := byName[start]; taken && other != month {
				byName[start] = 0
			} else {
				byName[start] = month
			}
		}
	}
	return byName
})

// A weekday or none, then a day, a month's name and a year.
var dayMonthYear = regexp.MustCompile(`^(?:[\pL-]+\.?,? )?(\d\d?)(?:\.|ST|ND|RD|TH|ER)? (?:DE )?(\pL+)\.?,? (?:DE )?(\d{4}),?`)

// withEnglishMonth rewrites the start of a date such as "4 DE DICIEMBRE DE 2023".
func withEnglishMonth(date string) string {
	m := dayMonthYear.FindStringSubmatch(date)
	if m == nil || months()[m[2]] == 0 {
		return strings.Replace(date, "SEPT ", "SEP ", 1)
	}
	return m[1] + " " + months()[m[2]].String()[:3] + " " + m[3] + date[len(m[0]):]
}
