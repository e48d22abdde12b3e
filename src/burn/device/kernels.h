#pragma once

/// The three kernels of a Device, in two dialects. All take the same arguments, and each thread
/// takes 16 vectors, so that a group covers kBlockBytes. `tally` is a
/// DeviceTally. The checksum mixes each word with its place, so that neither a moved word nor
/// two flipped bits cancel out.
namespace farrier::burn {

inline constexpr const char* kOpenClKernels = R"cl(
// A GPU is fastest when neighbouring threads read neighbouring vectors, and a CPU when each thread
// reads straight on.
#ifdef CPU
#define WORDS uint16
#define LANES (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define STRIDE 1
#define FIRST ((uint)get_global_id(0) * 16)
#else
#define WORDS uint4
#define LANES (uint4)(0, 1, 2, 3)
#define STRIDE 256
#define FIRST ((uint)get_group_id(0) * 4096 + (uint)get_local_id(0))
#endif
#define WIDTH ((uint)sizeof(WORDS) / 4)
#define ARGUMENTS global WORDS* memory, uint base, uint start, uint step, global uint* tally
#define EXPECTED(i) (base ^ (start + step * WIDTH * (i) + step * LANES))

typedef union { WORDS all; uint each[WIDTH]; } Lanes;

kernel void fill(ARGUMENTS) {
  for (uint n = 0, i = FIRST; n < 16; ++n, i += STRIDE) memory[i] = EXPECTED(i);
}

kernel void compare(ARGUMENTS) {
  Lanes wrong = {(WORDS)(0)};
  #pragma unroll
  for (uint n = 0; n < 16; ++n)
    wrong.all |= memory[FIRST + n * STRIDE] ^ EXPECTED(FIRST + n * STRIDE);
  if (!any(wrong.all != 0)) return;
  // Read again to say where. A word that is right by now still counts.
  uint count = 0, first = FIRST * WIDTH;
  for (uint n = 0, i = FIRST; n < 16; ++n, i += STRIDE) {
    wrong.all = memory[i] ^ EXPECTED(i);
    for (uint lane = 0; lane < WIDTH; ++lane) {
      if (wrong.each[lane] != 0 && count++ == 0) first = i * WIDTH + lane;
    }
  }
  atomic_add(tally, max(count, 1u));
  atomic_min(tally + 1, first);
}

kernel void checksum(ARGUMENTS) {
  Lanes sums = {(WORDS)(0)};
  for (uint n = 0, i = FIRST; n < 16; ++n, i += STRIDE) {
    WORDS mixed = memory[i] ^ EXPECTED(i);
    mixed = (mixed ^ (mixed >> 16)) * 0x85ebca6bu;
    sums.all += mixed ^ (mixed >> 13);
  }
  uint sum = 0;
  for (uint lane = 0; lane < WIDTH; ++lane) sum += sums.each[lane];
  atomic_add(tally + 2 + get_local_id(0) % 64, sum);
}
)cl";

inline constexpr unsigned kCudaThreads = 256;

/// For NVRTC and HIPRTC alike.
inline constexpr const char* kCudaKernels = R"cu(
struct alignas(16) Words { unsigned each[4]; };

#define KERNEL(name) extern "C" __global__ void name( \
    Words* memory, unsigned base, unsigned start, unsigned step, unsigned* tally)
#define PLACE(n) (blockIdx.x * 4096u + (n) * 256u + threadIdx.x)
#define EXPECTED(n, lane) (base ^ (start + step * (PLACE(n) * 4u + (lane))))

KERNEL(fill) {
  #pragma unroll
  for (unsigned n = 0; n < 16; ++n)
    memory[PLACE(n)] = Words{{EXPECTED(n, 0), EXPECTED(n, 1), EXPECTED(n, 2), EXPECTED(n, 3)}};
}

KERNEL(compare) {
  unsigned wrong = 0, first = 0xffffffffu;
  #pragma unroll
  for (unsigned n = 0; n < 16; ++n) {
    const Words words = memory[PLACE(n)];
    #pragma unroll
    for (unsigned lane = 0; lane < 4; ++lane) {
      if (words.each[lane] != EXPECTED(n, lane) && wrong++ == 0) first = PLACE(n) * 4u + lane;
    }
  }
  if (wrong == 0) return;
  atomicAdd(tally, wrong);
  atomicMin(tally + 1, first);
}

KERNEL(checksum) {
  unsigned sum = 0;
  #pragma unroll
  for (unsigned n = 0; n < 16; ++n) {
    const Words words = memory[PLACE(n)];
    #pragma unroll
    for (unsigned lane = 0; lane < 4; ++lane) {
      unsigned mixed = words.each[lane] ^ EXPECTED(n, lane);
      mixed = (mixed ^ (mixed >> 16)) * 0x85ebca6bu;
      sum += mixed ^ (mixed >> 13);
    }
  }
  atomicAdd(tally + 2 + threadIdx.x % 64u, sum);
}
)cu";

}  // namespace farrier::burn
