#!/bin/sh
set -e
# A removal, unlike an upgrade, is "remove" to dpkg and "0" to rpm.
case "$1" in
remove | 0) [ ! -d /run/systemd/system ] || systemctl disable --now feedlatch.service ;;
esac
