#pragma once

namespace gpudoctor::recorder {

/// At the first fault, records the launches that may have been running.
void name_suspects();

}  // namespace gpudoctor::recorder
