# An MCP server with Debian's Chromium. docs/install.md says how to run it.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/tabyard-cli --root /built

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home tabyard \
    && install --directory --owner tabyard /project
COPY --from=build /built/bin/tabyard /usr/local/bin/
# As root, the browser would run without its sandbox.
USER tabyard
WORKDIR /project
ENTRYPOINT ["tini", "--", "tabyard"]
CMD ["mcp"]
