# podman build -t runlens .    or    docker build -f Containerfile -t runlens .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY scripts/setup scripts/
COPY scripts/packages scripts/packages
RUN scripts/setup build package
COPY . .
RUN make package PACKAGE_DIR=/packages

FROM debian:12-slim
COPY --from=build /packages/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb && rm -rf /tmp/*.deb /var/lib/apt/lists/*
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["/usr/bin/runlens"]
