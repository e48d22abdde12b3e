# farrier-burn run --recipe examples/recipe.yaml
name: memory-soak
description: Warms the GPUs up, then tests their memory, three times.
tests:
  - {test: compute, duration: 2m, formats: [bf16, fp16]}
  - {test: memory, duration: 10m, percent: 98}
repeat: 3
stopOnFailure: false
