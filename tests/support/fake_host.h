#pragma once

#include "support/helpers.h"

namespace farrier::testing {

/// A synthetic host root, laid out from the kernel's documentation and not captured from a machine.
/// Paths that it takes and returns are relative to the root.
class FakeHost : public TempDir {
 public:
  using Files = std::vector<std::pair<std::string, std::string>>;

  FakeHost();

  void writeAll(const io::Path& folder, const Files& files) const;
  /// `ports` are the folders above it, such as "0000:00:01.0".
  io::Path addPci(const std::string& address, const Files& files, const std::string& driver,
                  const io::Path& ports = {}) const;

  /// A busy MI300X, or another Instinct by its id, in a Gen5 x16 slot.
  io::Path addInstinct(const std::string& address, const std::string& deviceId = "0x74a1") const;
  /// An Arc Pro B60, behind the switch on its card.
  io::Path addXe(const std::string& address) const;
  io::Path addNvidia(const std::string& address, const std::string& deviceId = "0x2330") const;
  io::Path addPort(const std::string& device, const std::string& state = "4: ACTIVE") const;

  /// A process with one DRM file open.
  void addClient(int pid, const std::string& fdinfo,
                 const std::string& cgroup = "/system.slice/x.service") const;
  static std::string xeClient(std::string_view gpu, int id, std::string_view vram,
                              std::string_view gtt);

  /// Makes reads of the file block for good.
  void hang(const io::Path& file) const;
  void link(const io::Path& name, const io::Path& target) const;
};

}  // namespace farrier::testing
