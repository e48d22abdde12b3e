#include "host/nvidia/nvml.h"

#include <dlfcn.h>

#include "base/text.h"

namespace farrier::host::nvidia {

Result<Nvml> Nvml::load(const std::vector<std::string>& libraries) {
  Nvml nvml;
  std::string firstError;
  for (const std::string& name : libraries) {
    nvml.library_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (nvml.library_ != nullptr) break;
    if (firstError.empty()) firstError = ::dlerror();
  }
  if (nvml.library_ == nullptr) return fail("the library cannot be loaded: {}", firstError);
  if (const int status = nvml.call("nvmlInit_v2"); status != abi::kSuccess) {
    return fail("it does not start: {}", describeStatus(status));
  }
  return nvml;
}

void* Nvml::symbol(const std::string& name) const {
  return ::dlsym(library_, name.c_str());
}

std::string describeStatus(int status) {
  switch (status) {
    case abi::kNotSupported: return "this GPU does not support it";
    case abi::kNoPermission: return "permission denied";
    case 9: return "the driver is not loaded";
    case 10: return "the driver timed out";
    case abi::kFunctionNotFound: return "this driver does not have it";
    case abi::kGpuIsLost: return "the GPU is lost";
    case abi::kResetRequired: return "the GPU needs a reset";
    case 18: return "the library's version is not the driver's";
    default: return fmt::format("NVML error {}", status);
  }
}

}  // namespace farrier::host::nvidia
