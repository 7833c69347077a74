# Three feedlatch nodes on one PostgreSQL; see docs/guides/nodes.md.
# Set POSTGRES_PASSWORD, and run `docker compose up -d --build` in this folder.
name: feedlatch

x-node: &node
  build: ../..
  restart: unless-stopped
  stop_grace_period: 30s # for the requests in flight, so that a stop repeats nothing
  depends_on:
    db: {condition: service_healthy}
  environment:
    FEEDLATCH_DATABASE: postgres://feedlatch@db/feedlatch
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
  volumes: ["./config.yaml:/etc/feedlatch/config.yaml:ro"]

services:
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: feedlatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, feedlatch]
      interval: 2s
      retries: 30
    volumes: ["db:/var/lib/postgresql/data"]

  node1: {<<: *node, ports: ["127.0.0.1:8681:8686"]}
  node2: {<<: *node, ports: ["127.0.0.1:8682:8686"]}
  node3: {<<: *node, ports: ["127.0.0.1:8683:8686"]}

volumes:
  db:
