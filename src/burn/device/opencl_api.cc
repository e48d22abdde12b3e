#include "burn/device/opencl_api.h"

#include "burn/device/library.h"

namespace farrier::burn {

const Result<OpenClApi>& openClApi() {
  static const auto kApi = []() -> Result<OpenClApi> {
    OpenClApi api;
    Loader loader;
#define FARRIER_BIND(name) loader.bind(api.name, #name);
    loader.open("libOpenCL.so.1");
    FARRIER_OPENCL_CALLS(FARRIER_BIND)
    loader.open("libclblast.so.1");
    FARRIER_CLBLAST_CALLS(FARRIER_BIND)
#undef FARRIER_BIND
    if (!loader.result()) return std::unexpected(loader.result().error());
    return api;
  }();
  return kApi;
}

}  // namespace farrier::burn
