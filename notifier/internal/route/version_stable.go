package route

import (
	"regexp"
	"slices"
	"strings"
)

// A label is a word that calls a version unstable.
const (
	sureLabels = `b[eê]ta|nightly|pre[- ]?release|release[- ]candidates?|early[- ]access|` +
		`(?:technology|technical|tech|developer|public) preview|(?:test|testing|development|dev) (?:release|build|version|snapshot)`

	// The others are also names of products and of features.
	labels = sureLabels + `|alpha|preview|rc|canary|snapshot|insiders?|experimental|unstable|milestone|candidate|eap|dev|pre`

	qualifiers = `((is|now|in|enters|available|as|an?|the|first|second|third|final|public|open|early|developer) )*`
)

var (
	// unstableSuffix matches one part of a suffix, with the dot and digit that may follow it.
	unstableSuffix = regexp.MustCompile(`^(\d*(alpha|beta|preview|nightly|snapshot|canary|[αβ])|` +
		`\d*(` + labels + `|cr|ea|next|edge|devel|develop|development|test|testing|draft|wip|daily|main|master|pr)(\d|\.|$)|[abcm]\.?\d{1,3}(\.|$))`)
	suffixPart = regexp.MustCompile(`[^-._~]+(\.\d+)?`)

	label       = regexp.MustCompile(`\b(?:(` + sureLabels + `)|` + labels + `)(?:\d+|\b)`)
	otherScript = regexp.MustCompile(`测试版|測試版|预览版|預覽版|预发布|ベータ|プレリリース|プレビュー版|베타|бета|β`)

	// These match what stands before a label.
	startsPhrase = regexp.MustCompile(`(^,?|[^\pL\d ,]) ?` + qualifiers + `$`)
	adjoins      = regexp.MustCompile(`^ ?[(\[]?` + qualifiers + `$`)
	newClause    = regexp.MustCompile(`[:,–—]| (-|and|with) `)
	denies       = regexp.MustCompile(`\b((out of|end of|not|not a|no longer( a)?|no more|leaves|leaving|exits|ends|goodbye|from|after|since|on|in|for|to|with|and) (the )?|non-)$`)

	// These match what follows it.
	endsLabel  = regexp.MustCompile(`^(-?$|[ .-]?v?\d|[)\]!:]|\.( |$)| [-(\[|]| ?[^\pL\x00-\x7f]| $|[ -](release[ds]?|builds?|version|channel|update|is|has|now|available|out|(for )?testing)\b)`)
	namesBuild = regexp.MustCompile(`^( ?\d+)?([)\]]| (release|build|of)\b)`)
)

// isUnstable reports whether a version's suffix, or the words before or after it, call it a
// pre-release. What is not known to do so leaves it stable, such as .Final, -lts or +k3s1.
func isUnstable(before, suffix, after string) bool {
	suffix, _, _ = strings.Cut(suffix, "+") // The rest is about the build.
	return suffix == "-0" || slices.ContainsFunc(suffixPart.FindAllString(suffix, -1), unstableSuffix.MatchString) ||
		hasLabel(before, countsBeforeVersion) || hasLabel(after, countsAfterVersion) || otherScript.MatchString(before+after)
}

func hasLabel(s string, counts func(lead, tail string, sure bool) bool) bool {
	return slices.ContainsFunc(label.FindAllStringSubmatchIndex(s, -1), func(at []int) bool {
		return counts(s[:at[0]], s[at[1]:], at[2] >= 0)
	})
}

// countsBeforeVersion judges a label before the version: "Nightly 1.2" and "Alpha release 1.2", but not "Alpha 1.2".
func countsBeforeVersion(lead, tail string, sure bool) bool {
	return !denies.MatchString(lead) && (namesBuild.MatchString(tail) || sure && (endsLabel.MatchString(tail) || strings.HasPrefix(tail, " for ")))
}

// countsAfterVersion judges a label after the version: "1.2 (alpha)" and "1.2 for Mac Beta 2",
// but not "1.2: Preview pane" or "1.2 leaves beta".
func countsAfterVersion(lead, tail string, sure bool) bool {
	switch {
	case lead == " ", sure && adjoins.MatchString(lead):
		return true
	case !endsLabel.MatchString(tail):
		return false
	}
	return startsPhrase.MatchString(lead) || sure && !newClause.MatchString(lead) && !denies.MatchString(lead)
}
