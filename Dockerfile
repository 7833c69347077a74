FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION COMMIT
RUN stamp=github.com/feedlatch/feedlatch/internal/lib/version && \
    CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X $stamp.version=$VERSION -X $stamp.commit=$COMMIT" -o /out/usr/bin/feedlatch . && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt && \
    install -d -m 1777 /out/tmp && \
    install -d -m 700 -o 65532 -g 65532 /out/var/lib/feedlatch

FROM scratch
# A copy from another stage keeps its owners and modes.
COPY --from=build /out/ /
USER 65532:65532
VOLUME /var/lib/feedlatch
ENTRYPOINT ["/usr/bin/feedlatch"]
CMD ["run"]
