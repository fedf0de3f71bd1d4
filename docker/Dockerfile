# From the repository's root: docker build -f docker/Dockerfile -t rung:0.2.0 .

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/packages scripts/
RUN scripts/packages build
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache scripts/build deb

FROM debian:bookworm-slim
# A fixed id, so that volumes keep their owner from one image to the next.
RUN groupadd --gid 10001 rung \
 && useradd --uid 10001 --gid rung --home-dir /var/lib/rung --shell /usr/sbin/nologin rung \
 && install -d -o rung -g rung -m 0700 /var/lib/rung
# The package knows which libraries this architecture needs.
COPY --from=build /src/build/rung_*.deb /tmp/rung.deb
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      /tmp/rung.deb ca-certificates curl \
 && rm -rf /tmp/rung.deb /var/lib/apt/lists/*

LABEL org.opencontainers.image.title="Rung" org.opencontainers.image.licenses="Apache-2.0"
USER 10001:10001
WORKDIR /var/lib/rung
VOLUME /var/lib/rung
# On these addresses rungd starts only with tokens, client certificates or --insecure.
ENV RUNG_LISTEN=0.0.0.0:7400 RUNG_METRICS_LISTEN=0.0.0.0:7401
# The last is for the console and the HTTP API, given --http-listen 0.0.0.0:7402.
EXPOSE 7400 7401 7402
HEALTHCHECK --interval=5s --timeout=5s --start-period=30m --retries=6 \
  CMD curl -fsS --noproxy '*' -o /dev/null "http://127.0.0.1:${RUNG_METRICS_LISTEN##*:}/healthz"
ENTRYPOINT ["rungd"]
