# Two room nodes on 127.0.0.1:1234 and 1235, with Postgres on 5432 for MCP instances to share.
#   COSCRIBE_SECRET=… POSTGRES_PASSWORD=… docker compose -f examples/hocuspocus/compose.yaml up --build
name: coscribe

x-room-node: &room-node
  build:
    context: ../..
    dockerfile: examples/hocuspocus/Dockerfile
  environment:
    DATABASE_URL: postgres://coscribe@postgres/coscribe
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for Postgres}
    REDIS_URL: redis://redis
    COSCRIBE_SECRET: ${COSCRIBE_SECRET:?Choose a secret of at least 32 characters}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  restart: unless-stopped

services:
  rooms-1:
    <<: *room-node
    ports: ["127.0.0.1:1234:1234"]

  rooms-2:
    <<: *room-node
    ports: ["127.0.0.1:1235:1234"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: coscribe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for Postgres}
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "coscribe"]
      interval: 2s
      retries: 30
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  # It only passes messages on, so it keeps nothing.
  redis:
    image: redis:7
    command: ["redis-server", "--save", ""]
    restart: unless-stopped

volumes:
  postgres:
