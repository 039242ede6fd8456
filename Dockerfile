# For those who build with a container engine. `make image-archive` and `make push` give the same
# contents with Go alone. Podman wants an image's full name.
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY certs certs
COPY governor governor
COPY internal internal
COPY webhook webhook
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o out/syncgov ./cmd/syncgov

# syncgov talks to the API server alone, whose CA comes with the ServiceAccount.
FROM scratch
LABEL org.opencontainers.image.title=syncgov org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /src/out/syncgov /syncgov
USER 65532:65532
ENTRYPOINT ["/syncgov"]
