#include "burn/opencl.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <array>

#include "base/text.h"
#include "burn/opencl_kernels.h"

namespace farrier::burn {
namespace {

template <class Pointer, cl_int (*Release)(Pointer)>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Pointer>, decltype([](Pointer p) { Release(p); })>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;

/// Keeps the first error of a run of calls. After one, the rest fail harmlessly on null handles.
class Calls {
 public:
  void operator()(std::string_view doing, cl_int status) {
    if (status != CL_SUCCESS && result_) result_ = fail("OpenCL error {} while {}", status, doing);
  }
  [[nodiscard]] const Result<>& result() const { return result_; }

 private:
  Result<> result_;
};

template <class T>
std::optional<T> infoOf(cl_device_id device, cl_device_info name) {
  T value{};
  if (clGetDeviceInfo(device, name, sizeof value, &value, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return value;
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, std::size_t index) : device_(device), index_(index) {}

  [[nodiscard]] std::string id() const override {
    const auto pci = infoOf<cl_device_pci_bus_info_khr>(device_, CL_DEVICE_PCI_BUS_INFO_KHR);
    if (!pci) return std::to_string(index_);
    return fmt::format("{:04x}:{:02x}:{:02x}.{}", pci->pci_domain, pci->pci_bus, pci->pci_device,
                       pci->pci_function);
  }

  [[nodiscard]] std::string model() const override {
    using Name = std::array<char, 1024>;
    return printable(infoOf<Name>(device_, CL_DEVICE_NAME).value_or(Name{}).data());
  }

  [[nodiscard]] std::uint64_t memoryBytes() const override {
    return infoOf<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE).value_or(0);
  }

  Result<> prepare(std::size_t matrixSize) override {
    matrixSize_ = matrixSize;
    Calls check;
    cl_int status = CL_SUCCESS;
    context_.reset(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status));
    check("creating a context", status);
    queue_.reset(clCreateCommandQueue(context_.get(), device_, 0, &status));
    check("creating a queue", status);
    const char* source = kOpenClKernels;
    program_.reset(clCreateProgramWithSource(context_.get(), 1, &source, nullptr, &status));
    check("compiling the kernels",
          clBuildProgram(program_.get(), 1, &device_, "", nullptr, nullptr));
    for (Buffer& matrix : matrices_)
      check("allocating a matrix", allocate(matrix, matrixSize * matrixSize * sizeof(float)));
    check("allocating a counter", allocate(found_, 2 * sizeof(cl_uint)));
    return check.result();
  }

  Result<std::vector<float>> multiply(std::span<const float> a, std::span<const float> b) override {
    const auto& [left, right, product] = matrices_;
    const std::size_t blocks = matrixSize_ / kMultiplyBlock;
    std::vector<float> c(a.size());
    Calls check;
    check("sending a matrix", send(left, a));
    check("sending a matrix", send(right, b));
    check("multiplying", launch("multiply", {blocks, blocks}, left.get(), right.get(),
                                product.get(), static_cast<cl_uint>(matrixSize_)));
    check("fetching the product", fetch(product, std::span(c)));
    if (!check.result()) return std::unexpected(check.result().error());
    return c;
  }

  Result<std::uint64_t> claimMemory(std::uint64_t bytes) override {
    while ((chunks_.size() + 1) * kChunkBytes <= bytes) {
      Buffer chunk;
      if (allocate(chunk, kChunkBytes) != CL_SUCCESS) break;
      chunks_.push_back(std::move(chunk));
    }
    if (chunks_.empty()) return fail("no memory could be allocated");
    return chunks_.size() * kChunkBytes;
  }

  Result<> fill(MemoryPattern pattern) override {
    Calls check;
    for (std::size_t i = 0; i < chunks_.size(); ++i)
      check("writing memory", launchOnChunk("fill", i, pattern));
    return check.result();
  }

  Result<MemoryErrors> compare(MemoryPattern pattern) override {
    MemoryErrors errors;
    Calls check;
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      std::array<cl_uint, 2> found{0, CL_UINT_MAX};
      check("clearing a counter", send(found_, std::span<const cl_uint>(found)));
      check("reading memory", launchOnChunk("compare", i, pattern, found_.get()));
      check("fetching a counter", fetch(found_, std::span<cl_uint>(found)));
      if (found[0] > 0 && errors.words == 0)
        errors.firstOffset = (i * kChunkBytes) + (found[1] * sizeof(cl_uint));
      errors.words += found[0];
    }
    if (!check.result()) return std::unexpected(check.result().error());
    return errors;
  }

 private:
  /// Under the 128 MiB that every OpenCL device must allow in one allocation.
  static constexpr std::size_t kChunkBytes = std::size_t{64} << 20U;
  static constexpr std::size_t kChunkWords = kChunkBytes / sizeof(cl_uint);

  // Drivers allocate on first use, so the buffer is touched to learn whether it really exists.
  cl_int allocate(Buffer& buffer, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    buffer.reset(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
    const std::array<cl_uint, 1> zero{};
    return status == CL_SUCCESS ? send(buffer, std::span<const cl_uint>(zero)) : status;
  }

  template <class T>
  cl_int send(const Buffer& to, std::span<const T> data) {
    return clEnqueueWriteBuffer(queue_.get(), to.get(), CL_TRUE, 0, data.size_bytes(), data.data(),
                                0, nullptr, nullptr);
  }

  template <class T>
  cl_int fetch(const Buffer& from, std::span<T> data) {
    return clEnqueueReadBuffer(queue_.get(), from.get(), CL_TRUE, 0, data.size_bytes(), data.data(),
                               0, nullptr, nullptr);
  }

  template <class... Arguments>
  cl_int launch(const char* name, std::array<std::size_t, 2> items, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    const Kernel kernel(clCreateKernel(program_.get(), name, &status));
    cl_uint index = 0;
    const auto set = [&](const auto& value) {
      const auto bytes = std::as_bytes(std::span(&value, 1));
      if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel.get(), index++, bytes.size(), bytes.data());
    };
    (set(arguments), ...);
    if (status != CL_SUCCESS) return status;
    status = clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 2, nullptr, items.data(), nullptr,
                                    0, nullptr, nullptr);
    return status == CL_SUCCESS ? clFinish(queue_.get()) : status;
  }

  template <class... More>
  cl_int launchOnChunk(const char* name, std::size_t chunk, MemoryPattern pattern, More... more) {
    return launch(name, {kChunkWords, 1}, chunks_[chunk].get(), cl_ulong{chunk * kChunkWords},
                  cl_uint{pattern.constant}, cl_uint{pattern.byAddress ? 1U : 0U}, more...);
  }

  cl_device_id device_;
  std::size_t index_;
  std::size_t matrixSize_ = 0;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  Owned<cl_program, clReleaseProgram> program_;
  std::array<Buffer, 3> matrices_;
  Buffer found_;
  std::vector<Buffer> chunks_;
};

/// Calls one of OpenCL's listing functions, first for the count and then for the items.
template <class Item, class List>
std::vector<Item> listAll(List list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Item> items(count);
  if (list(count, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

}  // namespace

Devices findOpenClDevices(DeviceType type) {
  const cl_device_type wanted = type == DeviceType::Gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  Devices devices;
  for (cl_platform_id platform : listAll<cl_platform_id>(clGetPlatformIDs)) {
    const auto ofPlatform = [&](cl_uint size, cl_device_id* ids, cl_uint* count) {
      return clGetDeviceIDs(platform, wanted, size, ids, count);
    };
    for (cl_device_id id : listAll<cl_device_id>(ofPlatform)) {
      devices.push_back(std::make_unique<OpenClDevice>(id, devices.size()));
    }
  }
  return devices;
}

}  // namespace farrier::burn
