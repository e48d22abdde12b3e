# What a good GPU of each model measures, in TFLOPS and GB/s, by the names of farrier-burn's tests.
# A GPU matches by its vendor and PCI device id, or by its runtime's name for it.
#
# These are other people's measurements, with other programs:
#   NVIDIA compute     the best matrix shape in stas00/ml-engineering
#   NVIDIA bandwidth   DCGM's floors, which are 75 % of a good board
#   pcie and links     the floors of Azure's azurehpc-health-checks
#   AMD compute        the lower targets of RVS's gst_single
baselines:
  - match: [nvidia:20b2, NVIDIA A100-SXM4-80GB]
    speeds: {compute/bf16: 271, compute/fp16: 271, bandwidth: 1564, pcie: 21, links: 238}
  - match: [nvidia:2330, NVIDIA H100 80GB HBM3]
    speeds: {compute/bf16: 795, compute/fp16: 795, bandwidth: 2540, pcie: 48, links: 335}
  - match: [nvidia:2335, NVIDIA H200]
    speeds: {compute/bf16: 795, compute/fp16: 795, bandwidth: 3110, pcie: 48, links: 335}
  - match: [nvidia:2901, NVIDIA B200]
    speeds: {compute/bf16: 1745, compute/fp16: 1745, bandwidth: 5430}
  - match: [nvidia:26b9, NVIDIA L40S]
    speeds: {bandwidth: 700}
  - match: [amd:74a1, amd:74b5, AMD Instinct MI300X]
    speeds: {compute/fp8: 981, compute/bf16: 552, compute/fp16: 523, compute/fp32: 100, compute/fp64: 70}
