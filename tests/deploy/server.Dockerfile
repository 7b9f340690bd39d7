# A Debian server as the docs ask for it, with every wheel at hand, since the tests have no internet.
# The first release, which they upgrade from, needs waitress too.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git make procps sudo systemd \
    && systemctl mask systemd-binfmt systemd-modules-load systemd-sysctl systemd-timesyncd getty.target \
    && useradd --create-home newcomer \
    && git config --system safe.directory '*'
COPY pyproject.toml constraints.txt /tmp/
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && cd /tmp \
    && python3 -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*p["dependencies"], *p["optional-dependencies"]["agent"], sep="\n")' > requirements.txt \
    && python3 -m venv venv \
    && venv/bin/pip wheel --no-cache-dir -w /wheels -c constraints.txt -r requirements.txt \
        hatchling editables waitress==3.0.2 \
    && rm -rf /tmp/* \
    && printf '[global]\nno-index = true\nfind-links = /wheels\ncompile = false\n' > /etc/pip.conf
