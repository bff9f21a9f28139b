#pragma once

#include "recorder/session.hpp"

namespace gpudoctor::recorder {

/// Tells from a Python stack what the tensors that it makes are for.
channel::Purpose purpose_of(Index stack);

}  // namespace gpudoctor::recorder
