#!/bin/sh
# The database and its user stay, even after a purge: it cannot be made again.
set -e
[ ! -d /run/systemd/system ] || systemctl daemon-reload
