#include "burn/bundle.h"

#include <link.h>

#include <algorithm>
#include <array>

namespace farrier::burn {
namespace {

std::vector<io::Path> librariesToCarry() {
  std::vector<io::Path> loaded;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        static_cast<std::vector<io::Path>*>(list)->emplace_back(info->dlpi_name);
        return 0;
      },
      &loaded);
  std::erase_if(loaded, [](const io::Path& path) {
    constexpr std::array kEverywhere{"ld-linux", "libc.so", "libm.so", "libgcc_s.so",
                                     "libstdc++.so"};
    const std::string name = path.filename();
    return !path.is_absolute() || std::ranges::any_of(kEverywhere, [&](const char* each) {
      return name.starts_with(each);
    });
  });
  return loaded;
}

Result<> copyFile(const io::Path& from, const io::Path& to) {
  std::error_code error;
  std::filesystem::create_directories(to.parent_path(), error);
  if (!error)
    std::filesystem::copy_file(from, to, std::filesystem::copy_options::overwrite_existing, error);
  if (error) return fail("cannot write {}: {}", to.string(), error.message());
  return {};
}

}  // namespace

Result<> copyProgramTo(const io::Path& folder) {
  // The program is linked to look in this folder first.
  for (const io::Path& library : librariesToCarry()) {
    if (auto copied = copyFile(library, folder / "farrier-burn.libs" / library.filename()); !copied)
      return copied;
  }
  return copyFile("/proc/self/exe", folder / "farrier-burn");
}

}  // namespace farrier::burn
