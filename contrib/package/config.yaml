# The configuration of the feedlatch service. After a change:
#   sudo systemctl reload feedlatch
# Every key is described in /usr/share/doc/feedlatch/docs/reference/settings.md.

data_dir: /var/lib/feedlatch

# The REST API, the web console and the metrics. A change takes a restart.
# listen: 127.0.0.1:8686

# List feeds and webhooks here, or add them with `sudo feedlatch feeds add URL`
# and `sudo feedlatch webhooks add URL`.

# feeds:
#   - name: go-blog
#     url: https://go.dev/blog/feed.atom

# webhooks:
#   - name: ci
#     url: https://ci.example.com/hooks/feeds
#     secret_file: ${CREDENTIALS_DIRECTORY}/secret_ci   # /etc/feedlatch/credentials/ci
