#pragma once

#include "decide/decision.h"
#include "kube/client.h"

namespace farrier::controller {

/// Reads, merges and writes the update's GpuRecords. `done` gets the GpuNode that is then to be
/// stored. A fleet's records would fill more memory than all else, so none is cached.
io::Handle updateRecords(kube::Client& client, const decide::UpdateRecords& update,
                         std::function<void(kube::ApiResult<GpuNode>)> done);

}  // namespace farrier::controller
