# An image of the daemon. docs/operating.md says how to build and run it.

# TOOLKIT builds the program and BASE runs it. Both must be the same release of Debian or Ubuntu.
# If TOOLKIT has no nvcc, the program is for the CPU alone.
ARG TOOLKIT=nvidia/cuda:13.0.0-devel-ubuntu24.04
ARG BASE=ubuntu:24.04

FROM $TOOLKIT AS build
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get -qq update && apt-get -qq install --no-install-recommends make
WORKDIR /source
COPY . .
ARG MAKE_OPTIONS=
RUN make deb $MAKE_OPTIONS && mv build/mandeld_*.deb /mandeld.deb

FROM $BASE
ARG DEBIAN_FRONTEND=noninteractive
# ffmpeg is large, and only mp4 needs it.
ARG PACKAGES=ffmpeg
RUN --mount=type=bind,from=build,source=/mandeld.deb,target=/tmp/mandeld.deb \
    apt-get -qq update && \
    apt-get -qq install --no-install-recommends /tmp/mandeld.deb curl $PACKAGES && \
    apt-get clean && rm -rf /var/lib/apt/lists/* && \
    useradd --uid 8484 --user-group --home-dir /var/lib/mandeld --no-create-home mandeld && \
    install -d -o mandeld -g mandeld -m 700 /var/lib/mandeld

# The NVIDIA Container Toolkit reads the last two, and adds the driver's libraries.
ENV MANDELD_LISTEN=0.0.0.0:8484 \
    MANDELD_TOKEN_FILE=/var/lib/mandeld/token \
    STATE_DIRECTORY=/var/lib/mandeld/state \
    CACHE_DIRECTORY=/var/lib/mandeld/cache \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video

USER 8484:8484
VOLUME /var/lib/mandeld
EXPOSE 8484
HEALTHCHECK --start-period=3m \
    CMD curl -fsS --noproxy '*' "http://127.0.0.1:${MANDELD_LISTEN##*:}/readyz"

# The first start makes a random token, unless one has been mounted.
CMD umask 077; \
    test -s "$MANDELD_TOKEN_FILE" || head -c 24 /dev/urandom | basenc --base16 >"$MANDELD_TOKEN_FILE"; \
    exec mandeld serve
