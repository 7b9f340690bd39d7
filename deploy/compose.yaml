# Copy example.env to .env, fill it in, then: docker compose up --build --detach
name: mikado

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  logging:
    driver: json-file
    options: {max-size: 20m}

x-bot: &bot
  <<: *service
  image: ${BOT_IMAGE:-localhost/mikado-bot}
  pull_policy: never
  env_file: .env
  environment:
    MIKADO_PUBLIC_URL: ${DOMAIN:+https://${DOMAIN}}  # with none, the setup form offers polling
    MIKADO_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@redis:6379/0
    MIKADO_STRICT_ENVIRONMENT: "true"  # it comes from .env, so a wrong name is a slip
    MIKADO_SANDBOX: ${MIKADO_SANDBOX:-container}
  tmpfs: ["/tmp:mode=1777"]
  depends_on: [redis]
  stop_grace_period: 30s  # a worker lets its reconciliations finish for up to 20

services:
  receiver:
    <<: *bot
    build: ..
    ports: ["127.0.0.1:${RECEIVER_PORT:-8000}:8000"]  # for Prometheus, or a proxy of your own
    networks: [front, queue]
    volumes: ["data:/data"]

  worker:
    <<: *bot
    command: [worker]
    scale: ${WORKERS:-1}
    networks: [outbound, queue]
    # Builds run in sibling containers. This socket makes the worker root on the host.
    group_add: ["${DOCKER_GID:?set DOCKER_GID in .env}"]
    volumes:
      - data:/data
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

  # It holds only the queue, locks and caches, so it saves nothing.
  redis:
    <<: *service
    image: ${REDIS_IMAGE:-redis:7-alpine}
    user: redis
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
    networks: [queue]

  caddy:
    <<: *service
    profiles: [https]
    image: ${CADDY_IMAGE:-caddy:2-alpine}
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    cap_add: [NET_BIND_SERVICE]
    environment:
      DOMAIN: ${DOMAIN:-${COMPOSE_PROFILES:+${DOMAIN:?set it in .env, or remove COMPOSE_PROFILES}}}
      RECEIVER: receiver:8000
      XDG_CONFIG_HOME: /config
      XDG_DATA_HOME: /data
    ports: ["80:80", "443:443"]
    networks: [front]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs: [/config]

networks:
  front:
  outbound:
  queue:
    internal: true

volumes:
  data:  # its .env holds the App's key; the rest is disposable
  certificates:
