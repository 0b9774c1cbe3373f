# `make image` builds this, from a folder that has only these two files.
FROM scratch
COPY ca-certificates.crt /etc/ssl/certs/
COPY runlens /usr/bin/
ENV PATH=/usr/bin
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["/usr/bin/runlens"]
