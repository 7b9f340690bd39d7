# An image to build in. It has git, as the official images of toolchains do.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends git
