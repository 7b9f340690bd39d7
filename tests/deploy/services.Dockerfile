# PostgreSQL or Redis, started as their official images do it: as root, then as their own users.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql
VOLUME /data
ENTRYPOINT ["sh", "-ec", "\
    : ${SERVER:?Set SERVER to postgres or redis}; \
    chown $SERVER /data; cd /data; PATH=$PATH:$(echo /usr/lib/postgresql/*/bin); \
    as=\"setpriv --reuid $SERVER --regid $SERVER --clear-groups\"; \
    [ $SERVER = postgres ] || exec $as redis-server; \
    $as initdb -D /data -A trust --no-sync; exec $as postgres -D /data"]
