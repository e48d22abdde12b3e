name: standard
description: For a node that is new or under suspicion.
tests:
  - {test: compute, duration: 14m}
  - {test: heat, duration: 20m}
  # While the memory is still hot.
  - {test: memory, duration: 15m}
  - {test: bandwidth, duration: 2m}
  - {test: pcie, duration: 4m}
  - {test: links, duration: 5m}
