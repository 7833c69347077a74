#!/bin/sh
set -e
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# An upgrade restarts a running service, and leaves a stopped one alone.
	systemctl try-restart feedlatch.service || echo "feedlatch did not start again; see: journalctl -u feedlatch" >&2
fi
# A first installation is "configure" alone to dpkg, and "1" to rpm.
case "$1:${2-}" in
configure: | 1:) echo "Start feedlatch with: sudo systemctl enable --now feedlatch" ;;
esac
