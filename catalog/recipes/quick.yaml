name: quick
description: Every test once, to check a node after a repair.
tests:
  - {test: compute, duration: 14s}
  - {test: memory, duration: 4s}
  - {test: bandwidth, duration: 1s}
  - {test: pcie, duration: 4s}
  - {test: heat, duration: 6s}
  - {test: links, duration: 3s}
