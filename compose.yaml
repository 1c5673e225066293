# One node on SQLite. See docs/operating.md.
services:
  lockstep:
    build: .
    init: true
    restart: unless-stopped
    environment:
      LOCKSTEP_PUBLIC_URL: ${LOCKSTEP_PUBLIC_URL:-http://localhost:4000}
      LOCKSTEP_INGEST_TOKEN: ${LOCKSTEP_INGEST_TOKEN:?Set it to a long random secret, which agents send with their telemetry}
    ports:
      - ${LOCKSTEP_BIND:-127.0.0.1}:4000:4000
      - ${LOCKSTEP_BIND:-127.0.0.1}:4317:4317
      - ${LOCKSTEP_BIND:-127.0.0.1}:4318:4318
    volumes:
      - data:/data

volumes:
  data:
