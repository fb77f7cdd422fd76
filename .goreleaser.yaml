# Builds the toolcrib command for people who have no Go. To try it and publish nothing:
#   goreleaser release --snapshot --clean
version: 2
project_name: toolcrib

builds:
  - main: ./cmd/toolcrib
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w] # Go itself stamps the tag as the version.
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is written for readers, and is in each archive.

release:
  draft: true
