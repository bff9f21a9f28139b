#pragma once

// The runtime of CUDA 12 and earlier refuses a bad grid or block by itself. The driver sees only
// that the runtime looked the kernel up, which it does at the first launch. We record those
// look-ups.

namespace gpudoctor::recorder {

void note_lookup(const char* kernel_name);

}  // namespace gpudoctor::recorder
