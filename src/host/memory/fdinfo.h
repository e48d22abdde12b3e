#pragma once

#include "model/readings.h"

namespace farrier::host {

/// One open DRM file. Every descriptor that shares it repeats the same figures.
struct DrmClient {
  std::string id;
  MemoryHolder holder;
};

/// Unknown if it is empty or garbled. With no id if it is no DRM client's fdinfo.
std::optional<DrmClient> parseFdinfo(std::string_view text);

}  // namespace farrier::host
