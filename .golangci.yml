version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      rules:
        contracts:
          files: ["**/contracts/**"]
          deny:
            - {pkg: github.com/parley/parley/host, desc: contracts import nothing of ours}
            - {pkg: github.com/parley/parley/bus, desc: contracts import nothing of ours}
            - {pkg: github.com/parley/parley/plugins, desc: contracts import nothing of ours}
        plugins:
          files: ["**/plugins/**"]
          deny:
            - {pkg: github.com/parley/parley/host, desc: plugins import only contracts and the SDK}
            - {pkg: github.com/parley/parley/bus, desc: plugins import only contracts and the SDK}
        host:
          files: ["**/host/**", "**/bus/**", "!**/host/cmd/parley/**"]
          deny:
            - {pkg: github.com/parley/parley/plugins/sensors, desc: only host/cmd/parley imports built-in plugins}
            - {pkg: github.com/parley/parley/plugins/classifiers, desc: only host/cmd/parley imports built-in plugins}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
