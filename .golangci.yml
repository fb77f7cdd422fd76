version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, forbidigo, gocritic, misspell, nilerr, revive, unconvert, usetesting]
  settings:
    forbidigo:
      forbid:
        - pattern: ^synctest\.Test$
          msg: use testkit.Bubble
    staticcheck:
      # These are the defaults, less QF1008: naming an embedded field says which part of a ledger is meant.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: internal/testkit/bubble
        linters: [forbidigo]
      - path: catalog/internal/goresult/ # It looks at responses that the app's own code has made.
        linters: [bodyclose]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
