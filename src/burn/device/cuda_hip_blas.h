#pragma once

#include "burn/device/cuda_hip_api.h"

namespace farrier::burn {

/// Matrix multiplies by cuBLAS or hipBLAS on the current device. All but fp32 go to the tensor
/// cores where there are any.
class Blas {
 public:
  /// `fnuz` is for a GPU whose 8-bit floats are the MI300's.
  Blas(const CudaOrHipApi& api, bool fnuz) : api_(api), fnuz_(fnuz) {}

  /// `scratch` is kScratchBytes on the device, and is kept.
  Result<Encodings> prepare(Format format, Shape shape, Buffer scratch);
  /// Returns the library's status.
  int multiply(const void* a, const void* b, void* c, int scale);

  static constexpr std::size_t kScratchBytes = 64 * kMebibyte;

 private:
  struct Types {
    Encodings encodings;
    int input;
    int output;
    int compute;
  };

  [[nodiscard]] Types typesOf(Format format) const;
  Result<> prepareLt();
  int gemm(Shape shape, const void* a, const void* b, void* c, int scale);

  const CudaOrHipApi& api_;
  bool fnuz_;
  Format format_ = Format::Fp32;
  Shape shape_;
  Buffer scratch_;
  // These two last as long as the process.
  void* blas_ = nullptr;
  void* lt_ = nullptr;
  std::shared_ptr<void> matmul_;
  std::array<std::shared_ptr<void>, 3> layouts_;
  abi::Heuristic algorithm_{};
};

}  // namespace farrier::burn
