# build.sh runs nfpm on this, in a directory where it has gathered the sources.
name: feedlatch
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: net
priority: optional
license: MIT
maintainer: The feedlatch authors
description: |
  Announce the new posts of feeds to signed webhooks
  Feedlatch polls RSS, Atom and JSON feeds, and announces each new post once
  to webhooks and chat rooms: signed, retried and logged.
umask: 0o022
rpm:
  buildhost: localhost

overrides:
  deb:
    depends: [ca-certificates, passwd]
  rpm:
    depends: [ca-certificates, /usr/sbin/useradd]

scripts:
  preinstall: package/preinstall.sh
  postinstall: package/postinstall.sh
  preremove: package/preremove.sh
  postremove: package/postremove.sh

contents:
  - {src: feedlatch, dst: /usr/bin/feedlatch, file_info: {mode: 0755}}
  - {src: systemd/feedlatch.service, dst: /usr/lib/systemd/system/feedlatch.service}

  - {dst: /etc/feedlatch, type: dir, file_info: {mode: 0755}}
  - {dst: /etc/feedlatch/credentials, type: dir, file_info: {mode: 0700}}
  - src: package/config.yaml
    dst: /etc/feedlatch/config.yaml
    type: config|noreplace
    file_info: {mode: 0640, group: feedlatch}
  - src: package/environment
    dst: /etc/feedlatch/environment
    type: config|noreplace
    file_info: {mode: 0600}
  # It exists before the first start, so that sudo knows whom to give its files to.
  - {dst: /var/lib/feedlatch, type: dir, file_info: {mode: 0700, owner: feedlatch, group: feedlatch}}

  - {src: completion.bash, dst: /usr/share/bash-completion/completions/feedlatch}
  - {src: completion.fish, dst: /usr/share/fish/vendor_completions.d/feedlatch.fish}
  - {src: completion.zsh, dst: /usr/share/zsh/vendor-completions/_feedlatch, packager: deb}
  - {src: completion.zsh, dst: /usr/share/zsh/site-functions/_feedlatch, packager: rpm}
  - {src: man/*.1.gz, dst: /usr/share/man/man1/}

  - {src: doc, dst: /usr/share/doc/feedlatch, type: tree}
  - {src: doc/LICENSE, dst: /usr/share/doc/feedlatch/copyright, packager: deb}
