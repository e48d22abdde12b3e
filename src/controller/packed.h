#pragma once

#include "model/gpu_node.h"
#include "model/job_record.h"
#include "model/node.h"
#include "model/node_report.h"
#include "model/pod.h"
#include "model/remediation.h"

namespace farrier::controller {

/// The kinds of which a fleet has thousands.
template <class T>
concept Numerous =
    std::same_as<T, Node> || std::same_as<T, NodeReport> || std::same_as<T, GpuNode> ||
    std::same_as<T, Pod> || std::same_as<T, Remediation> || std::same_as<T, JobRecord>;

/// An object serialized into one block of bytes, a sixth of the size of its strings and maps. The
/// bytes never leave the process, so their format may change freely.
template <Numerous T>
class Packed {
 public:
  static constexpr Resource kResource = T::kResource;

  Packed() = default;
  explicit Packed(const T& object);

  [[nodiscard]] T unpack() const;
  [[nodiscard]] Meta meta() const;

 private:
  std::vector<std::uint8_t> bytes_;
};

template <class T>
Meta metaOf(const Packed<T>& object) {
  return object.meta();
}

}  // namespace farrier::controller

namespace farrier {

template <>
controller::Packed<Node> fromJson(JsonView json);
/// The report is cut to the limits in report_limits.h.
template <>
controller::Packed<NodeReport> fromJson(JsonView json);
template <>
controller::Packed<GpuNode> fromJson(JsonView json);
template <>
controller::Packed<Pod> fromJson(JsonView json);
template <>
controller::Packed<Remediation> fromJson(JsonView json);
template <>
controller::Packed<JobRecord> fromJson(JsonView json);

}  // namespace farrier
