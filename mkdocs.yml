site_name: facelearn
strict: true
theme:
  name: readthedocs
  highlightjs: false  # It would load from another host.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Start: [start/install.md, start/tutorial.md, start/household.md, start/office.md, start/glossary.md]
  - Guides:
      - guides/cameras.md
      - guides/onvif.md
      - guides/enrolling.md
      - guides/page.md
      - guides/reasons.md
      - guides/alerts.md
      - guides/finding.md
      - guides/site.md
      - guides/presence.md
      - guides/learning.md
      - guides/evaluate.md
      - guides/troubleshooting.md
  - Integrations:
      - integrations/api.md
      - integrations/events.md
      - integrations/mqtt.md
      - integrations/frigate.md
      - integrations/compreface.md
  - Operating:
      - operating/configuration.md
      - operating/deployment.md
      - operating/accelerators.md
      - operating/several-machines.md
      - operating/keys.md
      - operating/audit.md
      - operating/backups.md
      - operating/retention.md
      - operating/privacy.md
      - operating/licences.md
  - Reference: [reference/routes.md, reference/commands.md, reference/settings.md, reference/library.md]
  - How it works: [how-it-works/architecture.md, how-it-works/front-ends.md, how-it-works/method.md]
  - Benchmarks: [benchmarks/accuracy.md, benchmarks/closed-set.md, benchmarks/findings.md, benchmarks/doorway.md, benchmarks/alerts.md, benchmarks/speed.md, benchmarks/learning.md, benchmarks/papers.md]
  - contributing/development.md
