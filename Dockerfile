FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/rootfs /rootfs

# scripts/image builds this stage alone, from a /rootfs made on the host.
FROM scratch
COPY --from=build /rootfs /
LABEL org.opencontainers.image.title=hyperfed org.opencontainers.image.licenses=Apache-2.0
ENV PATH=/hyperfed SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["/hyperfed/hyperfed"]
