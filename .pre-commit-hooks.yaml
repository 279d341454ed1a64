- id: tilewright
  name: tilewright lint
  description: Check Ascend tiling files for faults and for lost speed.
  entry: tilewright lint
  language: python
  files: \.tiling\.(json|ya?ml)$
  require_serial: true

- id: tilewright-source
  name: tilewright lint (kernel source)
  description: Check Ascend C kernels. Needs a chip, from tilewright.toml or `args`.
  entry: tilewright lint
  language: python
  files: \.(cpp|cc|cxx|h|hpp|asc|cce)$
  require_serial: true
