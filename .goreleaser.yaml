version: 2
project_name: runnel

before:
  hooks:
    - sh -c 'mkdir -p bin/completions && for shell in bash zsh fish; do go run ./cmd/runnel completion $shell > bin/completions/runnel.$shell || exit; done'

builds:
  - main: ./cmd/runnel
    env: [CGO_ENABLED=0]
    # The binary takes its version from the tag, whatever GOFLAGS says.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    targets: [linux_amd64, linux_arm64, darwin_arm64, windows_amd64]

archives:
  - format_overrides: [{goos: windows, formats: [zip]}]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - examples/shop/script.json
      - examples/shop/in
      - {src: bin/completions/*, dst: completions, strip_parent: true}
      - {src: cmd/runnel/systemd/*, dst: systemd, strip_parent: true}
