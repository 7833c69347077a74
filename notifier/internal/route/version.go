package route

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/feedlatch/feedlatch/internal/lib/text"
)

// A release is what a title announces. A rule that asks for one takes the greater ones too.
type release int

const (
	noRelease release = iota
	preRelease
	patchRelease
	minorRelease // x.y.0
	majorRelease // x.0.0
)

func (r release) String() string {
	return [...]string{"no version", "a pre-release", "a patch release", "a minor release", "a major release"}[r]
}

// releaseIn returns the release that a title announces. It finds the numbers that could be versions,
// picks those that the title is about, and takes the greatest release among them.
func releaseIn(title string) (greatest release) {
	const longest = 300
	title = text.Fold(norm.NFKC.String(text.Clip(title, longest)))
	title = underscored.ReplaceAllStringFunc(title, withDots)
	versions := versionsIn(title)
	listed := announced(title, versions)
	for _, v := range listed {
		// The words before the first are said of all, and those after one, up to the next, of it alone.
		after := title[v.end:]
		if next := slices.IndexFunc(versions, func(other version) bool { return other.start >= v.end && other.form > whole }); next >= 0 {
			after = title[v.end:versions[next].start]
		}
		if isUnstable(title[:listed[0].start], v.suffix, after) {
			greatest = max(greatest, preRelease)
		} else {
			greatest = max(greatest, v.release())
		}
	}
	return greatest
}

// underscored finds the 8_11_0 of a tag, with the letters and dots that would make it something else.
var underscored = regexp.MustCompile(`[a-z.]*\d+(_\d+)+(\.\d)?`)

func withDots(s string) string {
	if strings.Trim(strings.TrimPrefix(s, "v"), "0123456789_") != "" { // as in x86_64 and 1.8.0_432
		return s
	}
	return strings.ReplaceAll(s, "_", ".")
}

// A version is a number in a title that could be one.
type version struct {
	start, end int      // in the title, with its "v" and its suffix
	parts      []string // between its dots
	suffix     string   // such as -rc1 or +k3s1
	form       form
}

// A form is how much a number looks like a version, from least to most.
type form int

const (
	notAVersion form = iota
	serial           // build 4180, or release 2024-11-12, which tell nothing of their size
	whole            // Firefox 133
	doubtful         // python3.11 may be a name, and 2024.11.12 a date
	short            // 1.26
	full             // 1.26.0 or v1.26
)

const months = `jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?`

var (
	number = regexp.MustCompile(`(\bv\.? ?|\bver\.? ?|\bversion:? ?|_v)?(\d+(?:\.\d+)*)`)
	suffix = regexp.MustCompile(`^(?:[-._~+]?[a-z0-9αβ]+)*`)

	year         = regexp.MustCompile(`^(19|20)\d\d$`)
	dayFirstDate = regexp.MustCompile(`^[0-3]?\d\.[0-3]?\d\.(19|20)\d\d$`)
	isoDate      = regexp.MustCompile(`^(19|20)\d\d-?[01]\d-?[0-3]\d`)
	quantity     = regexp.MustCompile(`^(\.x\b|[x×+]( |$)| ?(%|°|([kmgt]i?b|[mg]hz|ms|[ap]m|million|billion|percent|seconds|minutes|hours|inch)\b))`)

	// These match the word before a number.
	measureWord = regexp.MustCompile(`([$€£¥#§]|\b(cvss|score|magnitude|section|chapter):? )$`)
	releaseWord = regexp.MustCompile(`(\b(release|rel)[-_.: ]+|\pL@)$`)
	buildWord   = regexp.MustCompile(`\b(build[-_.: ]+|[rb])$`)
	countWord   = regexp.MustCompile(`\b(` + months + `|top|issue|no|number|episode|part|week|day|vol|volume|step|round|draft|error|http|` +
		`in|of|on|at|to|by|the|for|and|is|are|over|about)\.? $`)
	nameWord = regexp.MustCompile(`[\pL\d+#] $`)

	// These match what follows a whole number that is a version.
	announces = regexp.MustCompile(`^ (is|has|now|released?|available|arrives|lands|ships|adds|brings|lts|esr|ga|stable|final|` + labels + `)\d*\b|^ ?.?(リリース|正式|发布|發布)`)
	endsName  = regexp.MustCompile(`^($|[,:!.)]( |$)| [^\pL\d]| (for|with|and) )`)
)

func versionsIn(title string) (found []version) {
	for _, at := range number.FindAllStringSubmatchIndex(title, -1) {
		if n := len(found); n > 0 && found[n-1].form >= short && at[0] < found[n-1].end {
			continue // It is part of a suffix.
		}
		digits, after := title[at[4]:at[5]], title[at[5]:]
		v := version{start: at[0], parts: strings.Split(digits, "."), suffix: suffix.FindString(after)}
		v.end = at[5] + len(v.suffix)
		const longestWord = 16
		before, marked := title[max(v.start-longestWord, 0):v.start], at[2] >= 0
		switch {
		case !marked && (measureWord.MatchString(before) || quantity.MatchString(after)):
		case len(v.parts) > 1:
			v.form = dottedForm(before, digits, marked)
		default:
			v.form = wholeForm(before, digits, after, marked)
		}
		if v.form != notAVersion {
			found = append(found, v)
		}
	}
	return found
}

func dottedForm(before, digits string, marked bool) form {
	first, rest, _ := strings.Cut(digits, ".")
	inName := strings.TrimRight(before, "abcdefghijklmnopqrstuvwxyz") != before
	switch {
	case marked:
		return full
	case dayFirstDate.MatchString(digits):
		return notAVersion
	case year.MatchString(first):
		return doubtful
	case strings.Contains(rest, "."):
		return full
	case inName:
		return doubtful
	}
	return short
}

// wholeForm judges a number without dots, which is far more often a count, a date or part of a name.
func wholeForm(before, digits, after string, marked bool) form {
	isDate := isoDate.MatchString(digits + after)
	ending := suffix.FindString(after)
	follows := after[len(ending):]
	named := nameWord.MatchString(before) && !countWord.MatchString(before) && (ending == "" || isUnstable("", ending, ""))
	marked = marked || releaseWord.MatchString(before)
	switch {
	case buildWord.MatchString(before), marked && isDate:
		return serial
	case isDate:
		return notAVersion
	case marked, named && announces.MatchString(follows):
		return whole
	case year.MatchString(digits) || len(digits) > 4:
		return notAVersion
	case named && endsName.MatchString(follows), before == "" && after == "":
		return whole
	}
	return notAVersion
}

// These match the text between two versions.
var (
	replacedBy = regexp.MustCompile(`^ ?(to|->|=>|→) ?$`)
	listedWith = regexp.MustCompile(`^(?: \([^)]*\)| (?:` + labels + `|lts)(?: ?\d+)?)?(?: ?[,/、] ?|,? (?:and|&) (?:\S+ )?|, (\S+ ))$`)
	relatedTo  = regexp.MustCompile(`\b(for|with|on|in|of|to|from|and|is|build|based|(add|bring|bundle|drop|include|require|ship|support|use)s?|fix(es)?)\b`)
	sameName   = regexp.MustCompile(`^([\pL\d ._/-]*\pL[ _/@-]?|\PL*)$`)
)

// announced returns the version that a title is about, and those listed with it. That is the
// first, unless it is part of a name, as in "OAuth 2.0 Client 1.4.2", or of "1.2 to 1.3".
func announced(title string, versions []version) (listed []version) {
	for _, v := range versions {
		if listed == nil {
			listed = []version{v}
			continue
		}
		last := listed[len(listed)-1]
		between := title[min(last.end, v.start):v.start]
		list := listedWith.FindStringSubmatch(between)
		switch {
		case list != nil && strings.Contains(title[:last.start], list[1]) && (v.form > whole) == (last.form > whole):
			listed = append(listed, v)
		case v.form > whole && replacedBy.MatchString(between),
			v.form > last.form && !relatedTo.MatchString(between) && (last.form <= whole || sameName.MatchString(between)):
			listed = []version{v}
		}
	}
	return listed
}

// laterFix matches a suffix that numbers the fixes of a release: 3.5a, 9.9p2, 1.2.0.post1 or 1.8.0_432.
var laterFix = regexp.MustCompile(`^([a-z]$|p[2-9]|-p[1-9]|_\d|[-._]?(post|patch|hotfix|sp|u)\.?\d)`)

func (v version) release() release {
	parts := v.parts
	if len(parts) > 3 && len(parts[3]) > 2 { // a build's number, as in 10.7.0.96327
		parts = parts[:3]
	}
	zeroFrom := func(i int) bool {
		return !slices.ContainsFunc(parts[min(i, len(parts)):], func(part string) bool { return strings.Trim(part, "0") != "" })
	}
	switch {
	case zeroFrom(0):
		return preRelease
	case v.form == serial, !zeroFrom(2), laterFix.MatchString(v.suffix):
		return patchRelease
	case !zeroFrom(1):
		return minorRelease
	}
	return majorRelease
}
