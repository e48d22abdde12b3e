#include "burn/device/nccl_api.h"

#include "base/text.h"
#include "burn/device/library.h"
#include "io/file.h"

namespace farrier::burn {
namespace {

Result<NcclApi> loadNccl(Backend backend) {
  if (backend == Backend::OpenCl) return fail("a collective needs CUDA or HIP, and not OpenCL");
  // With this variable, every communicator would get the same id.
  ::unsetenv("NCCL_COMM_ID");
  // NCCL would otherwise connect in the first sum, where a wrong setting looks like a fault.
  ::setenv("NCCL_RUNTIME_CONNECT", "0", 0);
  // A link's error only makes a sum hang, and the warning is the one trace of its cause.
  ::setenv("NCCL_DEBUG", "WARN", 0);
  // NVLink between nodes needs a channel. Without one, NCCL fails where it could use the ports.
  if (!io::exists("/dev/nvidia-caps-imex-channels")) ::setenv("NCCL_MNNVL_ENABLE", "0", 0);
  const bool isCuda = backend == Backend::Cuda;
  Loader loader(isCuda ? "/usr/local/cuda/lib64/" : "/opt/rocm/lib/");
  loader.open(isCuda ? "libnccl.so.2" : "librccl.so.1");
  NcclApi api;
#define FARRIER_BIND(name, theirs, ...) loader.bind(api.name, #theirs);
  FARRIER_NCCL_CALLS(FARRIER_BIND)
#undef FARRIER_BIND
  if (!loader.result()) return std::unexpected(loader.result().error());
  return api;
}

}  // namespace

std::string NcclApi::describe(int status) const {
  const std::string_view detail = trim(lastError(nullptr));
  return fmt::format("{}{}{}", errorText(status), detail.empty() ? "" : ": ", detail);
}

const Result<NcclApi>& ncclApi(Backend backend) {
  static const auto kApi = loadNccl(backend);
  return kApi;
}

}  // namespace farrier::burn
