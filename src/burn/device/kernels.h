#pragma once

/// The three kernels of a Device, in two dialects. All take the same arguments, and each thread
/// takes 16 vectors, a group's width apart, so that a group covers kBlockBytes. `tally` is a
/// DeviceTally. The checksum mixes each word with its place, so that neither a moved word nor
/// two flipped bits cancel out.
namespace farrier::burn {

/// WORDS is the vector type, WIDTH its length, and LANES its indexes.
inline constexpr const char* kOpenClKernels = R"cl(
#define ARGUMENTS global WORDS* memory, uint base, uint start, uint step, global uint* tally
#define THREADS (1024 / WIDTH)
#define FIRST ((uint)get_group_id(0) * THREADS * 16 + (uint)get_local_id(0))
#define EXPECTED(i) (base ^ (start + step * WIDTH * (i) + step * LANES))

typedef union { WORDS all; uint each[WIDTH]; } Lanes;

kernel void fill(ARGUMENTS) {
  for (uint n = 0, i = FIRST; n < 16; ++n, i += THREADS) memory[i] = EXPECTED(i);
}

kernel void compare(ARGUMENTS) {
  Lanes wrong[16];
  Lanes any = {(WORDS)(0)};
  #pragma unroll
  for (uint n = 0; n < 16; ++n) {
    wrong[n].all = memory[FIRST + n * THREADS] ^ EXPECTED(FIRST + n * THREADS);
    any.all |= wrong[n].all;
  }
  uint bits = 0;
  #pragma unroll
  for (uint lane = 0; lane < WIDTH; ++lane) bits |= any.each[lane];
  if (bits == 0) return;
  for (uint n = 0; n < 16; ++n) {
    for (uint lane = 0; lane < WIDTH; ++lane) {
      if (wrong[n].each[lane] == 0) continue;
      atomic_inc(tally);
      atomic_min(tally + 1, (FIRST + n * THREADS) * WIDTH + lane);
    }
  }
}

kernel void checksum(ARGUMENTS) {
  Lanes sums = {(WORDS)(0)};
  for (uint n = 0, i = FIRST; n < 16; ++n, i += THREADS) {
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
