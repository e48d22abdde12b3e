#pragma once

namespace farrier::burn {

/// Each work item makes a 4 x 4 block, so a matrix's size must be a multiple of this.
inline constexpr unsigned kMultiplyBlock = 4;

inline constexpr const char* kOpenClKernels = R"cl(
kernel void multiply(global const float* a, global const float* b, global float* c, uint n) {
  const uint column = get_global_id(0) * 4, row = get_global_id(1) * 4;
  float4 sums[4] = {(float4)(0), (float4)(0), (float4)(0), (float4)(0)};
  for (uint k = 0; k < n; ++k) {
    const float4 across = vload4(0, b + k * n + column);
    for (uint i = 0; i < 4; ++i) sums[i] += a[(row + i) * n + k] * across;
  }
  for (uint i = 0; i < 4; ++i) vstore4(sums[i], 0, c + (row + i) * n + column);
}

uint word_at(ulong address, uint base, uint by_address) {
  return base ^ (by_address * ((uint)address * 2654435761u + (uint)(address >> 32)));
}

kernel void fill(global uint* memory, ulong first, uint base, uint by_address) {
  const uint i = get_global_id(0);
  memory[i] = word_at(first + i, base, by_address);
}

// found[0] counts the wrong words, and found[1] is the index of the first.
kernel void compare(global const uint* memory, ulong first, uint base, uint by_address,
                    global uint* found) {
  const uint i = get_global_id(0);
  if (memory[i] != word_at(first + i, base, by_address)) {
    atomic_inc(found);
    atomic_min(found + 1, i);
  }
}
)cl";

}  // namespace farrier::burn
