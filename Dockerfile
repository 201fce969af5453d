# An image for CI jobs and scheduled checks: lab, a shell and the public certificate authorities.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN make dist TARGETS="linux/$TARGETARCH" && mkdir /out && tar -xzf dist/*.tar.gz --strip-components=1 -C /out

FROM alpine:3.22
COPY --from=build /out/lab /usr/local/bin/
COPY --from=build /out/LICENSE /out/THIRD-PARTY-NOTICES.txt /usr/share/doc/lab/
RUN adduser -D -u 65532 lab && install -d -o lab -g lab /spec
USER 65532
WORKDIR /spec
# No ENTRYPOINT, since CI systems start a shell in the image.
CMD ["lab", "--help"]
