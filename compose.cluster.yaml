# Two nodes behind nginx, on PostgreSQL and Redis. See docs/cluster.md.
name: lockstep-cluster

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  environment:
    LOCKSTEP_DATABASE_URL: postgres://lockstep:${POSTGRES_PASSWORD}@postgres/lockstep
    LOCKSTEP_REDIS_URL: redis://redis
    LOCKSTEP_PUBLIC_URL: ${LOCKSTEP_PUBLIC_URL:-http://localhost:4000}
    LOCKSTEP_INGEST_TOKEN: ${LOCKSTEP_INGEST_TOKEN:?Set it to a long random secret, which agents send with their telemetry}
    # The nodes publish no port, so only nginx reaches them.
    LOCKSTEP_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  node1:
    <<: *node
    hostname: node1
  node2:
    <<: *node
    hostname: node2

  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - ${LOCKSTEP_BIND:-127.0.0.1}:4000:4000
      - ${LOCKSTEP_BIND:-127.0.0.1}:4317:4317
      - ${LOCKSTEP_BIND:-127.0.0.1}:4318:4318
    volumes:
      - ./docs/examples/cluster.nginx.conf:/etc/nginx/conf.d/default.conf:ro
    # nginx looks up the nodes' addresses when it starts, so it restarts with them.
    depends_on:
      node1: { condition: service_healthy, restart: true }
      node2: { condition: service_healthy, restart: true }

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: lockstep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random secret of letters and digits}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lockstep]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # Redis only carries messages, so it saves nothing.
    command: [redis-server, --save, '']
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
