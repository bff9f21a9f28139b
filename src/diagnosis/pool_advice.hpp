#pragma once

#include "diagnosis/memory_breakdown.hpp"

namespace gpudoctor::diagnosis {

/// For a request that did not fit, says what filled a framework's pool and what to do about that.
void add_pool_advice(const Process& process, const FailedAllocation& allocation, Finding& finding);

}  // namespace gpudoctor::diagnosis
