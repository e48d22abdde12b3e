#pragma once

#include "controller/store.h"

/// The JSON behind each of the dashboard's views, by its path below /api/. Only web/ reads it, and
/// it may change.
namespace farrier::controller {

/// What the view needs from the API server, because no cache holds it. Most views need nothing.
std::optional<kube::Request> readNeededFor(std::string_view path, const Store& store);

/// `read` is the response to that request. The result is null if there is no such view.
Result<Json> viewAt(std::string_view path, const Store& store, const kube::Reply& read, Time now);

}  // namespace farrier::controller
