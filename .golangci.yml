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
    # The layers of docs/architecture.md. Each rule keeps one layer from all packages but its own and
    # those above, so a new package starts at the bottom. Tests may import anything.
    depguard:
      rules:
        front-ends:
          files: ["$all", "!$test", "!**/{test,cmd,toolbelt,webapi}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/toolbelt
            - pkg: github.com/runnel-etl/runnel/webapi
            - pkg: github.com/runnel-etl/runnel/ui
        runs:
          files: ["$all", "!$test", "!**/{test,toolbelt,webapi,scripttest,preview,daemon,schedule,notice,run}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/internal/scripttest
            - pkg: github.com/runnel-etl/runnel/internal/preview
            - pkg: github.com/runnel-etl/runnel/daemon
            - pkg: github.com/runnel-etl/runnel/pkg/schedule
            - pkg: github.com/runnel-etl/runnel/internal/notice
            - pkg: github.com/runnel-etl/runnel/pkg/run
        # The layer of runs skips this one: the engine names no node kind.
        kinds:
          files: ["$all", "!$test", "!**/{test,toolbelt,webapi,manual,query,nodes,examples}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/internal/manual
            - pkg: github.com/runnel-etl/runnel/pkg/query
            - pkg: github.com/runnel-etl/runnel/pkg/nodes
            - pkg: github.com/runnel-etl/runnel/internal/examples
        scripts:
          files: ["$all", "!$test", "!**/{test,toolbelt,webapi,scripttest,preview,daemon,schedule,notice,run,manual,query,nodes,examples,inspect,node,script,model,dataset}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/pkg/inspect
            - pkg: github.com/runnel-etl/runnel/pkg/node
            - pkg: github.com/runnel-etl/runnel/pkg/script
            - pkg: github.com/runnel-etl/runnel/internal/model
            - pkg: github.com/runnel-etl/runnel/pkg/dataset
        back-ends-import-only-each-other:
          list-mode: lax
          files: ["!$test", "**/{backend,store,queue,endpoint}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/
          allow:
            - github.com/runnel-etl/runnel/pkg/store
            - github.com/runnel-etl/runnel/pkg/queue
            - github.com/runnel-etl/runnel/internal/endpoint
        engine-names-no-back-end:
          files: ["!$test", "**/{daemon,pkg/schedule,pkg/run}/**"]
          deny:
            - pkg: github.com/runnel-etl/runnel/pkg/backend
            - pkg: github.com/runnel-etl/runnel/pkg/store/
            - pkg: github.com/runnel-etl/runnel/pkg/queue/
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
