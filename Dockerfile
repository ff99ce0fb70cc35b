FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --features cli --bin terse

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 terse \
    && install -d -o terse -m 700 /data
COPY --from=build /src/target/release/terse /usr/local/bin/terse
USER 10001
WORKDIR /data
ENV TERSE_DATA_DIR=/data TERSE_HOST=0.0.0.0
VOLUME /data
EXPOSE 20128
ENTRYPOINT ["terse"]
CMD ["serve"]
