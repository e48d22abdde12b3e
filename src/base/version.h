#pragma once

namespace farrier {

inline constexpr const char* kVersion = FARRIER_VERSION;

}  // namespace farrier
