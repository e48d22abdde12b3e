#pragma once

#include <map>

#include "model/meta.h"

namespace farrier {

struct ConfigMap {
  static constexpr Resource kResource{"v1", "ConfigMap", "configmaps"};

  Meta meta;
  std::map<std::string, std::string> data;
};

template <>
inline ConfigMap fromJson<ConfigMap>(JsonView json) {
  ConfigMap map{fromJson<Meta>(json["metadata"])};
  for (const auto& [key, value] : json["data"].members()) map.data.emplace(key, value.text());
  return map;
}

}  // namespace farrier
