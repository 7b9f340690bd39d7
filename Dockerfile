# Any Debian image with Python 3.11 or newer and its venv module.
ARG BASE_IMAGE=python:3.12-slim-bookworm

FROM ${BASE_IMAGE} AS build
WORKDIR /source
# Dependencies come first, so that a change to the code does not download them again.
# Behind a proxy that re-signs TLS, add: --secret id=ca,src=/path/to/bundle.pem
COPY pyproject.toml constraints.txt ./
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && python3 -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*p["dependencies"], *p["optional-dependencies"]["agent"], sep="\n")' > requirements.txt \
    && python3 -m venv /opt/mikado \
    && /opt/mikado/bin/pip install --no-cache-dir -c constraints.txt -r requirements.txt
COPY . .
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && /opt/mikado/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE_IMAGE}
# procps ends a git that hangs, openssh-client signs commits, and tini reaps orphans.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap ca-certificates git openssh-client procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 mikado \
    && useradd --uid 10001 --gid mikado --no-create-home --home-dir /tmp mikado \
    && install -d -o mikado -g mikado -m 0700 /data
COPY --from=build /opt/mikado /opt/mikado
ENV PATH=/opt/mikado/bin:$PATH MIKADO_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=60s --timeout=20s --start-period=60s CMD ["python3", "-m", "bot.doctor.pulse"]
ENTRYPOINT ["tini", "--", "mikado-bot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
