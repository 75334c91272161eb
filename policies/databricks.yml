bundle:
  name: logistics
  engine: direct

include:
  - generated/bundle/*.yml
  - resources/*.yml

targets:
  dev:
    default: true
  prod: {}
