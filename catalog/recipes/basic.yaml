name: basic
description: Long enough for a GPU to get hot.
tests:
  - {test: compute, duration: 70s}
  - {test: memory, duration: 60s}
  - {test: bandwidth, duration: 5s}
  - {test: pcie, duration: 20s}
  - {test: heat, duration: 2m}
  - {test: links, duration: 25s}
