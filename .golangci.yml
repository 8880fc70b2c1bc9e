version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    # Imports point down the list of packages in docs/architecture.md.
    depguard:
      rules:
        foundation:
          list-mode: lax
          files: ["**/pkg/column/**", "**/internal/suggest/**", "**/pkg/location/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/column$
        back-ends:
          list-mode: lax
          files: ["**/pkg/backend/**", "**/internal/endpoint/**", "**/pkg/store/**", "**/pkg/queue/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/backend
            - github.com/runnel-etl/runnel/internal/endpoint
            - github.com/runnel-etl/runnel/pkg/store
            - github.com/runnel-etl/runnel/pkg/queue
        data:
          list-mode: lax
          files: ["**/pkg/expression/**", "**/pkg/format/**", "**/pkg/table/**", "**/pkg/dataset/**", "**/internal/model/**", "**/pkg/script/**", "**/internal/encoding/**", "**/internal/fuzzy/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/column
            - github.com/runnel-etl/runnel/internal/suggest
            - github.com/runnel-etl/runnel/pkg/location
            - github.com/runnel-etl/runnel/pkg/store$
            - github.com/runnel-etl/runnel/pkg/queue$
            - github.com/runnel-etl/runnel/pkg/expression
            - github.com/runnel-etl/runnel/pkg/format
            - github.com/runnel-etl/runnel/pkg/table
            - github.com/runnel-etl/runnel/internal/encoding
            - github.com/runnel-etl/runnel/internal/fuzzy
        node-api:
          list-mode: lax
          files: ["**/pkg/node/**", "**/pkg/inspect/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/column
            - github.com/runnel-etl/runnel/internal/suggest
            - github.com/runnel-etl/runnel/pkg/location
            - github.com/runnel-etl/runnel/pkg/store$
            - github.com/runnel-etl/runnel/pkg/queue$
            - github.com/runnel-etl/runnel/pkg/expression
            - github.com/runnel-etl/runnel/pkg/format
            - github.com/runnel-etl/runnel/pkg/table
            - github.com/runnel-etl/runnel/pkg/dataset
            - github.com/runnel-etl/runnel/internal/model
            - github.com/runnel-etl/runnel/pkg/script
            - github.com/runnel-etl/runnel/pkg/node$
        # Kinds stand on the public API, and know nothing of runs.
        node-kinds:
          list-mode: lax
          files: ["**/pkg/nodes/**", "**/pkg/query/**", "**/internal/manual/**", "**/internal/preview/**", "**/internal/examples/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/column
            - github.com/runnel-etl/runnel/internal/suggest
            - github.com/runnel-etl/runnel/pkg/location
            - github.com/runnel-etl/runnel/pkg/store$
            - github.com/runnel-etl/runnel/pkg/queue$
            - github.com/runnel-etl/runnel/pkg/expression
            - github.com/runnel-etl/runnel/pkg/format
            - github.com/runnel-etl/runnel/pkg/table
            - github.com/runnel-etl/runnel/pkg/dataset
            - github.com/runnel-etl/runnel/internal/model
            - github.com/runnel-etl/runnel/pkg/script
            - github.com/runnel-etl/runnel/pkg/node$
            - github.com/runnel-etl/runnel/pkg/nodes
            - github.com/runnel-etl/runnel/pkg/inspect
            - github.com/runnel-etl/runnel/pkg/query
            - github.com/runnel-etl/runnel/internal/encoding
            - github.com/runnel-etl/runnel/internal/examples
            - github.com/runnel-etl/runnel/internal/fuzzy
            - github.com/runnel-etl/runnel/internal/endpoint
            - github.com/runnel-etl/runnel/pkg/store/cassandra
            - github.com/runnel-etl/runnel/pkg/store/memory
        # The engine names no node kind and no back end, but for the memory store of a forecast.
        engine:
          list-mode: lax
          files: ["**/pkg/run/**", "**/pkg/schedule/**", "**/internal/notice/**", "**/daemon/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/, desc: imports point down}]
          allow:
            - github.com/runnel-etl/runnel/pkg/column
            - github.com/runnel-etl/runnel/internal/suggest
            - github.com/runnel-etl/runnel/pkg/location
            - github.com/runnel-etl/runnel/pkg/store$
            - github.com/runnel-etl/runnel/pkg/queue$
            - github.com/runnel-etl/runnel/pkg/expression
            - github.com/runnel-etl/runnel/pkg/format
            - github.com/runnel-etl/runnel/pkg/table
            - github.com/runnel-etl/runnel/pkg/dataset
            - github.com/runnel-etl/runnel/internal/model
            - github.com/runnel-etl/runnel/pkg/script
            - github.com/runnel-etl/runnel/pkg/node$
            - github.com/runnel-etl/runnel/pkg/run$
            - github.com/runnel-etl/runnel/pkg/schedule
            - github.com/runnel-etl/runnel/pkg/store/memory
        web:
          list-mode: lax
          files: ["**/webapi/**", "**/scripttest/**", "!$test"]
          deny: [{pkg: github.com/runnel-etl/runnel/toolbelt, desc: imports point down}]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
