#include "single_kernel/task.hpp"

namespace gpudoctor::single_kernel {

GPUDOCTOR_JSON(RandomRange, key("least", v.least), key("most", v.most), key("whole", v.whole),
               key("seed", v.seed))
GPUDOCTOR_JSON(Source, key("formula", v.formula), key("random", v.random),
               key("npy_file", v.npy_file), key("raw_file", v.raw_file))
GPUDOCTOR_JSON(Argument, key("name", v.name), key("type", v.type), key("value", v.value),
               key("count", v.count), key("extra", v.extra), key("fill", v.fill),
               key("check", v.check), key("tolerance", v.tolerance), key("save_to", v.save_to),
               key("is_const", v.is_const))
GPUDOCTOR_JSON(LaunchTask, key("image_file", v.image_file), key("symbol", v.symbol),
               key("grid", v.grid), key("block", v.block), key("shared_bytes", v.shared_bytes),
               key("opt_in", v.opt_in), key("matches_signature", v.matches_signature),
               key("launch_only", v.launch_only), key("warmup", v.warmup),
               key("repeats", v.repeats), key("arguments", v.arguments), key("values", v.values))
GPUDOCTOR_JSON(CompileTask, key("source", v.source), key("shown_name", v.shown_name),
               key("folder", v.folder), key("kernel", v.kernel), key("options", v.options),
               key("architecture", v.architecture), key("image_file", v.image_file),
               key("result_file", v.result_file))
GPUDOCTOR_JSON(Compiled, key("symbol", v.symbol), key("type", v.type), key("ptx", v.ptx))

}  // namespace gpudoctor::single_kernel
