FROM golang:1.26-bookworm AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /runnel ./cmd/runnel

# Python runs py_calc formulas and the health check. Add your formulas' packages in an image built on this one.
FROM python:3.13-slim-bookworm
RUN useradd --uid 1000 --create-home runnel && install -d -o runnel /data
COPY --from=build /runnel /usr/local/bin/runnel
USER 1000
WORKDIR /data
ENTRYPOINT ["runnel"]
CMD ["daemon"]
