x-likewise: &likewise
  build: .
  init: true
  environment:
    DATABASE_URL: postgres://likewise:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/likewise
    REDIS_URL: redis://redis:6379/0
    LIKEWISE_SECRET_KEY: ${LIKEWISE_SECRET_KEY:?set it in .env}
    LIKEWISE_URL: ${LIKEWISE_URL:-}
    LIKEWISE_PROXIES: ${LIKEWISE_PROXIES:-}
    LIKEWISE_STORAGE: ${LIKEWISE_STORAGE:-}
    LIKEWISE_WEB_PROCESSES: ${LIKEWISE_WEB_PROCESSES:-2}
    LIKEWISE_UNIT_SECONDS: ${LIKEWISE_UNIT_SECONDS:-900}
    LIKEWISE_LEASE_SECONDS: ${LIKEWISE_LEASE_SECONDS:-20}
    LIKEWISE_DATA: ${LIKEWISE_DATA:-}
    LIKEWISE_OFFLINE: ${LIKEWISE_OFFLINE:-}
    LIKEWISE_TEXT_MODEL: ${LIKEWISE_TEXT_MODEL:-}
    LIKEWISE_MULTILINGUAL_MODEL: ${LIKEWISE_MULTILINGUAL_MODEL:-}
    LIKEWISE_PICTURE_MODEL: ${LIKEWISE_PICTURE_MODEL:-}
    HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-}
    LIKEWISE_PROLIFIC_TOKEN: ${LIKEWISE_PROLIFIC_TOKEN:-}
    LIKEWISE_PROLIFIC_URL: ${LIKEWISE_PROLIFIC_URL:-}
    LIKEWISE_MODEL_URL: ${LIKEWISE_MODEL_URL:-}
    LIKEWISE_MODEL_KEY: ${LIKEWISE_MODEL_KEY:-}
    LIKEWISE_MODEL_MAX_REQUESTS: ${LIKEWISE_MODEL_MAX_REQUESTS:-50000}
    LIKEWISE_MODEL_SECONDS: ${LIKEWISE_MODEL_SECONDS:-45}
    LIKEWISE_DEBUG: ${LIKEWISE_DEBUG:-}
  volumes:
    - files:/data

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # By default it logs the values in a statement that fails, such as a resume link's token.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: likewise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, likewise]
      interval: 5s
      retries: 20

  redis:
    image: redis:7.2
    restart: unless-stopped
    # It needs no volume: workers publish again whatever it loses.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s
      retries: 20

  migrate:
    <<: *likewise
    command: [likewise, migrate, --no-input]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *likewise
    restart: unless-stopped
    command: [likewise, serve, --only, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *likewise
    restart: unless-stopped
    command: [likewise, serve, --only, worker, --workers, "1"]
    # When the cores are all busy, participants come first.
    cpu_shares: 256
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, likewise, worker, --check]
      interval: 60s
      timeout: 50s
      start_period: 60s

  caddy:
    image: caddy:2
    profiles: [https]
    restart: unless-stopped
    environment:
      LIKEWISE_URL: ${LIKEWISE_URL:-}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}

volumes:
  database:
  files:
  certificates:
