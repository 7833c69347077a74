#!/usr/bin/env bash
# Builds static binaries, and for Linux a .deb and an .rpm, into dist/ or $DIST.
#
#   contrib/package/build.sh                 all four platforms
#   contrib/package/build.sh linux/arm64     only those named
#
# The version is $VERSION, else the commit's tag, else the last tag with the
# commit's time and hash. It needs Go and git, and installs nfpm in a cache.
set -euo pipefail
umask 022

nfpm_version=v2.48.0
platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
(($# == 0)) || platforms=("$@")

root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
cd "$root"

commit=$(git rev-parse HEAD)
[[ -z $(git status --porcelain) ]] || commit+=-dirty
if [[ -z ${VERSION-} ]] && ! VERSION=$(git describe --tags --match 'v*' --exact-match 2>/dev/null); then
	VERSION=$(git describe --tags --match 'v*' --abbrev=0 2>/dev/null || echo 0.0.0)
	VERSION+=+$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=git%cd.%h)
fi
export VERSION=${VERSION#v}
# With the commit's time in place of the clock's, two builds give the same bytes.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

build() { # PLATFORM FILE
	local stamp=github.com/feedlatch/feedlatch/internal/lib/version
	CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/} go build -trimpath -buildvcs=false \
		-ldflags "-s -w -X $stamp.version=$VERSION -X $stamp.commit=$commit" -o "$2" .
}

# gather puts what every package holds in the stage. A build for this machine
# writes the completions and the man pages.
gather() {
	build "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" "$stage/host"
	for shell in bash zsh fish; do
		"$stage/host" completion $shell >"$stage/completion.$shell"
	done
	"$stage/host" man "$stage/man"
	gzip -9n "$stage"/man/*.1
	mkdir -p "$stage/doc/contrib"
	cp -R contrib/package contrib/systemd "$stage"
	cp -R LICENSE README.md docs config.example.yaml config.schema.json "$stage/doc"
	cp -R contrib/prometheus "$stage/doc/contrib"

	nfpm=${XDG_CACHE_HOME:-$HOME/.cache}/feedlatch-ci/nfpm-$nfpm_version/nfpm
	[[ -x $nfpm ]] || GOBIN=${nfpm%/*} go install "github.com/goreleaser/nfpm/v2/cmd/nfpm@$nfpm_version"
}

[[ ${platforms[*]} != *linux/* ]] || gather
for platform in "${platforms[@]}"; do
	binary=$dist/feedlatch-${platform/\//-}
	build "$platform" "$binary"
	echo "built $binary"
	[[ $platform == linux/* ]] || continue
	cp "$binary" "$stage/feedlatch"
	for format in deb rpm; do
		(cd "$stage" && ARCH=${platform#*/} "$nfpm" package --config package/nfpm.yaml --packager $format --target "$dist")
	done
done
(cd "$dist" && if command -v sha256sum >/dev/null; then sha256sum feedlatch*; else shasum -a 256 feedlatch*; fi >SHA256SUMS)
