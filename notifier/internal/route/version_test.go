package route

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

var titlesByRelease = map[release][]string{
	majorRelease: {
		"v2.0.0", "2.0", "V3", "133", "Firefox 133", "PostgreSQL 17 Released!", "Fedora Linux 41 is here", "systemd v257", "REL_17_0",
		"Release 12", "widget@4", "Widget 2.0.0.0", "Widget 7.0.0.Final", "Widget 2.0.0 (2024-11-12)", "TeX Live 2024 released", "ｖ２．０．０",
		"Alpha 2.0.0", "Preview 3.0", "preview@2.0.0", "alpha/v2.0.0", "rc-table 7.0.0", "@beta/core@3.0.0", "Betamax 2.0", "Alpha Vantage v3.0.0",
		"v2.0.0: out of beta", "Widget 1.0 leaves beta", "Out of beta: Widget 1.0", "v2.0.0 (no longer a pre-release)", "Widget 2.0 (build 2.0.1234)",
		"Widget 2.0 requires Gadget 1.2.3", "Firefox 133 adds TLS 1.3", "Widget 1.9.4 and Widget 2.0.0 released", "Widget 2.0 (Chromium 130.0.1)",
		"2024-11-12, Version 23.0.0 (Current), @ada", "Widget 2.0.0 replaces 2.0.0-rc2", "Widget 2.0.0.", "Widget 3 (LTS)",
	},
	minorRelease: {
		"v22.11.0 'Jod' (LTS)", "Go 1.26 is released", "go1.26.0", "6.12: mainline", "curl-8_11_0", "OpenSSL 3.4.0", "openssl-3.4.0", "v3_4_0",
		"PostgreSQL 17.2, 16.6, 15.10, and 12.22 Released!", "PostgreSQL 16.4 and 17 Beta 3 Released!", "@scope/pkg@1.2.0", "sdk/v1.2.0", "0.4.0",
		"v1.31.0+k3s1", "1.2.0+beta.build.5.1", "6.6.0.Final", "5.3.0.RELEASE", "33.3.0-jre", "128.4.0esr", "v1.2.0-stable", "OpenSSH 9.9p1",
		"10.7.0.96327", "1.2.0.0", "2024.11.0", "Ubuntu 24.04 LTS", "November 2024 (version 1.95)", "Version 1.2 (345)", "1.2.0-c6bbc1b53",
		"log4j 2.24.0", "log4j-2.24.0", "S3 client 1.2.0", "x86-64 toolchain 14.2.0", "x86_64-1.2.0", "base64_0.22.0", "api/v2/v2.3.0", "Vue 3: v3.5.0",
		"v1.2.0: Preview pane", "v1.2.0 adds alpha channel support", "1.2.0 - Dark mode, preview, export", "Markdown Preview 0.8.0",
		"v1.2.0: fix the build on nightly", "v1.2.0 - Sync is now in beta", "12.11.2024: Widget 1.2", "Bump widget from 1.2.3 to 1.3.0",
		"Widget 1.2.0 正式发布", "Widget 1.2.0をリリース", "🎉 v1.2.0 🎉", "Widget_v1.2.0", "[ANN] Widget 1.2.0", "v1.2.0 Test coverage",
		"v1.2.0 (preview pane)", "0.4.0 - <pre> tags", "1.2.0: Preview & export", "1.2.0: preview() is faster", "Widget 1.2 with Gadget Beta!",
	},
	patchRelease: {
		"v1.2.3", "0.0.1", "6.11.9: stable", "curl-8_11_1", "OpenSSL_1_1_1w", "tmux 3.5a", "OpenSSH 9.9p2", "1.2.0.post1", "1.2.0.1", "1.8.0_432", "2.0.0-p648",
		"131.0.6778.85", "2024.11.3", "Build 4180", "b4120", "Release 2024-11-12", "v20241112", "RELEASE.2024-11-07T00-52-20Z",
		"Python 3.13.0rc3 and 3.12.7 released", "Python 3.13.0 beta 2 and 3.12.4", "v1.2.3 (requires Node 18.0.0)", "v1.2.3, Go 1.22",
		"OAuth 2.0 Client 1.4.2", "python3.11 3.11.2", "Windows 11 SDK 10.0.26100", ".NET 8.0 SDK 8.0.404", "2.0.0 -> 2.0.1", "Widget 2.0 (2.0.1)",
	},
	preRelease: {
		"v2.0.0-rc1", "v1.32.0-rc.1", "3.13.0rc1", "3.13.0a1", "3.13.0b4", "1.0.0.dev3", "6.13-rc1: mainline", "go1.26rc1", "go1.26beta1",
		"v1.31.0-rc1+k3s1", "7.0.0.CR1", "7.0.0.Beta2", "v6.2.0-M1", "1.0-SNAPSHOT", "15.1.0-canary.3", "5.0.0-next.1", "1.2.0~rc1", "v2.0.0-0",
		"@scope/pkg@2.0.0-alpha.0", "v0.0.0-20241112", "2.0β3", "v3_4_0_preview1", "1.2.0-nightly.20241112", "v1.2.0-linux-beta", "1.2.0-pre",
		"v2.0.0 (pre-release)", "v2.0.0 [Prerelease]", "2.0 Beta 3", "2.0 - Beta", "2.0.0: Release Candidate 1", "Widget 2.0 alpha 1 released",
		"Widget 2.0 is now in beta", "Widget 2.0 for Mac Beta 2", "2.0 (build 123) beta", "v1.2.0 'Heron' RC2", ".NET 9 Preview 7", "PostgreSQL 17 Beta 3",
		"Pre-release v2.0.0", "[Beta] 1.2.0", "[alpha] 1.2.0", "Nightly 1.2.0", "nightly-1.2.0", "Beta: Widget 2.0", "Alpha release 0.3",
		"First beta of Widget 2.0", "Firefox Nightly 135", "Alpha 2.0.0-rc1", "2.0.0-rc1 (based on 1.9.0)", "Widget 2.0 测试版", "Widget 2.0 Public Beta",
		"Widget 3.15.0 candidate 1 is here", "1.47.0 second pre-release testing", "Widget 2 RC5", "Widget 8 EAP",
	},
	noRelease: {
		"", "Nightly", "S3 is down", "x86-64", "x86_64 builds", "log4j", "Top 10", "Issue 123", "Fix 3 bugs", "CVE-2024-1234", "COVID-19", "H.264", "#42",
		"2024-11-12", "Notes of 12.11.2024", "November 12, 2024", "12 November 2024", "11/12/2024", "Roadmap 2025", "next-20241112: linux-next",
		"Now 2.5x faster", "Up 3.5%", "Only $4.99", "A 1.5 GB file", "Meeting at 10:30", "The 2.x branch", "Weekly notes 2024-11-12",
	},
}

func TestReleaseIn(t *testing.T) {
	for want, titles := range titlesByRelease {
		for _, title := range titles {
			if got := releaseIn(title); got != want {
				t.Errorf("%q names %s, not %s", title, want, got)
			}
		}
	}
}

func FuzzReleaseIn(f *testing.F) {
	for _, titles := range titlesByRelease {
		f.Add(strings.Join(titles[:5], " and "))
	}
	f.Fuzz(func(t *testing.T, title string) {
		if got := releaseIn(title); got != noRelease && !strings.ContainsAny(norm.NFKC.String(title), "0123456789") {
			t.Errorf("a title without a digit names %s", got)
		}
	})
}
