site_name: attributor
site_dir: build/site
use_directory_urls: false # so that the site also works from a folder
exclude_docs: /tools/
hooks: [docs/tools/examples_in_site.py]

theme:
  name: material
  font: false # the site loads nothing from elsewhere
  features: [content.code.copy, navigation.footer, navigation.tabs]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors are those of a repository's viewer, so that a link works in both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

not_in_nav: /reference/api/*.md

nav:
  - index.md
  - Tutorials:
      - tutorials/setup.md
      - tutorials/write-an-analysis.md
      - tutorials/find-a-fault.md
      - tutorials/pass-in-a-build.md
  - How-to guides:
      - how-to/write-an-attribute.md
      - how-to/test-an-attribute.md
      - how-to/check-a-real-program.md
      - how-to/use-in-a-build.md
      - how-to/add-a-virtual-use.md
      - how-to/embed-your-ir.md
      - how-to/use-with-llvmlite.md
      - how-to/speed-up-an-attribute.md
      - how-to/contribute.md
  - Explanation:
      - explanation/architecture.md
      - explanation/engine.md
      - explanation/points-to.md
      - explanation/incremental.md
      - explanation/testing.md
      - explanation/llvm-faults.md
      - explanation/comparison.md
      - explanation/performance.md
      - explanation/gpu-results.md
  - Reference:
      - reference/commands.md
      - reference/explorer.md
      - reference/findings.md
      - reference/attributes.md
      - reference/rewrites.md
      - reference/signatures.md
      - reference/engine.md
      - reference/dataflow.md
      - reference/extending.md
      - reference/passes.md
      - reference/library.md
      - reference/ir.md
      - Testing:
          - reference/testing/checks.md
          - reference/testing/oracles.md
          - reference/testing/strategies.md
          - reference/testing/interpreter.md
      - OpenMP and GPUs:
          - reference/targets/openmp.md
          - reference/targets/openmp-host.md
          - reference/targets/openmp-testing.md
          - reference/targets/amdgpu.md
          - reference/targets/lds.md
          - reference/targets/hip.md
          - reference/targets/gpu-accesses.md
      - reference/llvm-names.md
      - reference/glossary.md
      - reference/stability.md
      - reference/api/README.md
