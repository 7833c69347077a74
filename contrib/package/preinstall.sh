#!/bin/sh
# The user comes before the files, some of which are the user's.
set -e
getent group feedlatch >/dev/null || groupadd --system feedlatch
getent passwd feedlatch >/dev/null ||
	useradd --system --gid feedlatch --home-dir /var/lib/feedlatch --no-create-home --shell /usr/sbin/nologin feedlatch
