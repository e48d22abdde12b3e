#pragma once

#include "model/certificate.h"
#include "view/document.h"

namespace farrier::cli {

inline constexpr std::size_t kMaxCertificateBytes = std::size_t{8} << 20U;

/// As JSON, with a checksum. That shows damage, and is no signature.
std::string writeCertificate(const Certificate& certificate);

/// Its burn-in comes back with the file's checksum. Layout and the order of keys do not matter.
Result<Certificate> readCertificate(std::string_view text);

view::Document pageOf(const Certificate& certificate);

}  // namespace farrier::cli
