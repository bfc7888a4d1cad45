# Three replicas that share the watches through PostgreSQL. From the top of the checkout,
# with POSTGRES_PASSWORD and the bot's credentials in .env:
#
#   docker compose --env-file .env -f deploy/compose.yml up --build -d
#
# They listen on 127.0.0.1:8080 to 8082. Any of them takes any webhook delivery, so point
# your reverse proxy at all three, with /healthz as its check.
name: nightly-health-bot

services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [HTTPS_PROXY, HTTP_PROXY, NO_PROXY, https_proxy, http_proxy, no_proxy]
    deploy:
      replicas: 3
    ports:
      - 127.0.0.1:8080-8082:8080
    environment:
      BOT_DATABASE_URL: postgresql://bot@postgres/bot
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a POSTGRES_PASSWORD and put it in .env}
      # Each of these is passed on if it is set.
      GITHUB_TOKEN:
      GITHUB_API_URL:
      BOT_APP_ID:
      BOT_APP_PRIVATE_KEY: # the key itself, since a file of the host's is not in the container
      BOT_WEBHOOK_SECRET:
      BOT_DASHBOARD_PASSWORD:
      BOT_NOTIFY_URLS:
      HTTPS_PROXY:
      HTTP_PROXY:
      ALL_PROXY:
      NO_PROXY:
      https_proxy:
      http_proxy:
      all_proxy:
      no_proxy:
      # Give these two as absolute paths on the host. The files are mounted below.
      SSL_CERT_FILE: ${SSL_CERT_FILE:+/run/certificates/ssl-cert-file}
      REQUESTS_CA_BUNDLE: ${REQUESTS_CA_BUNDLE:+/run/certificates/requests-ca-bundle}
    volumes:
      - ../config:/etc/bot:ro
      - type: bind
        source: ${SSL_CERT_FILE:-/dev/null}
        target: /run/certificates/ssl-cert-file
        read_only: true
      - type: bind
        source: ${REQUESTS_CA_BUNDLE:-/dev/null}
        target: /run/certificates/requests-ca-bundle
        read_only: true
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs:
      - /tmp
    stop_grace_period: 1m # a request under way is finished and recorded first
    restart: unless-stopped

  postgres:
    image: postgres:15
    # A replica at work holds a connection for each lock, beside its pool.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: bot
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it first sets itself up, the server answers on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, bot]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
