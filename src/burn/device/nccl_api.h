#pragma once

#include <array>
#include <cstddef>

#include "burn/device/device.h"

/// RCCL has NCCL's names and values, so one set of declarations serves both. They let farrier-burn
/// build with no vendor SDK; tests/vendor checks each against NVIDIA's header.
///
/// X(our name, theirs, result, arguments...). Enums are int, and handles are void*.
// clang-format off
#define FARRIER_NCCL_CALLS(X) \
  X(getUniqueId, ncclGetUniqueId, int, NcclId*) \
  X(initRank, ncclCommInitRank, int, void**, int, NcclId, int) \
  X(allReduce, ncclAllReduce, int, const void*, void*, size_t, int, int, void*, void*) \
  X(destroy, ncclCommDestroy, int, void*) \
  X(errorText, ncclGetErrorString, const char*, int) \
  X(lastError, ncclGetLastError, const char*, void*)
// clang-format on

namespace farrier::burn {

/// What the ranks of one communicator must all have, to find each other.
struct NcclId {
  std::array<char, 128> bytes{};
};

namespace abi {
inline constexpr int kNcclUint32 = 3;
inline constexpr int kNcclSum = 0;
inline constexpr int kNcclInvalidArgument = 4;
inline constexpr int kNcclInvalidUsage = 5;
}  // namespace abi

struct NcclApi {
#define FARRIER_DECLARE(name, theirs, result, ...) \
  std::add_pointer_t<result(__VA_ARGS__)> name = nullptr;
  FARRIER_NCCL_CALLS(FARRIER_DECLARE)
#undef FARRIER_DECLARE

  /// The status as text, with the library's last warning.
  [[nodiscard]] std::string describe(int status) const;
};

/// NCCL for CUDA, and RCCL for HIP. A worker has one back end, and loads it at the first call.
const Result<NcclApi>& ncclApi(Backend backend);

}  // namespace farrier::burn
