#include "timeline/host_activity.hpp"

#include <array>
#include <ranges>

#include "model/text.hpp"
#include "model/waits.hpp"

namespace gpudoctor::timeline {
namespace {

/// Matches a frame by parts of its file or module, and of its function.
struct Marker {
  std::string_view file;
  std::string_view function;
  std::string_view kind;
  std::string_view what;
};

constexpr std::string_view by_torch = "compiles with torch.compile";
constexpr std::string_view by_jax = "compiles with JAX";
constexpr std::string_view by_triton = "compiles with Triton";
constexpr std::string_view at_run_time = "compiles CUDA source or PTX";

constexpr auto compilers = std::to_array<Marker>({
    {"/torch/_dynamo/convert_frame.py", "", "torch_compile", by_torch},
    {"/torch/_inductor/compile_fx.py", "", "torch_compile", by_torch},
    {"/torch/_inductor/runtime/triton_heuristics.py", "autotune", "torch_compile", by_torch},
    {"/jax/_src/compiler.py", "", "jax_compile", by_jax},
    {"/jax/_src/interpreters/mlir.py", "", "jax_compile", by_jax},
    {"/jax/_src/interpreters/pxla.py", "compile", "jax_compile", by_jax},
    {"/jax/_src/interpreters/pxla.py", "lower_", "jax_compile", by_jax},
    {"/triton/compiler/", "compile", "triton_compile", by_triton},
    {"/triton/compiler/", "_init_handles", "triton_compile", by_triton},
    {"/triton/runtime/jit.py", "_do_compile", "triton_compile", by_triton},
    {"/triton/runtime/autotuner.py", "_bench", "triton_compile", by_triton},
    {"/cupy/cuda/compiler.py", "", "ptx_compile", at_run_time},
    {"/numba/cuda/dispatcher.py", "compile", "ptx_compile", at_run_time},
    {"libnvrtc", "", "ptx_compile", at_run_time},
    {"libnvJitLink", "", "ptx_compile", at_run_time},
    {"libnvidia-ptxjitcompiler", "", "ptx_compile", at_run_time},
});

constexpr std::string_view loader = "/torch/utils/data/dataloader.py";
constexpr std::string_view starts_workers = "starts or stops a DataLoader's workers";

constexpr auto input_pipeline = std::to_array<Marker>({
    {"/torch/utils/data/_utils/fetch.py", "", host_kind::loads_itself, "loads a batch"},
    {"/torch/utils/data/_utils/pin_memory.py", "", host_kind::loads_itself, "loads a batch"},
    {loader, "_shutdown_workers", "loader_restart", starts_workers},
    {loader, "_get_iterator", "loader_restart", starts_workers},
    {loader, "_get_data", host_kind::loader_wait, "waits for a DataLoader's worker"},
});

/// JAX waits and copies on threads of its own, so only the stack shows that the program waits.
constexpr auto jax_reads = std::to_array<Marker>({
    {"/jax/_src/array.py", "_value", "value_read", "reads a value from the GPU"},
    {"/jax/_src/api.py", "block_until_ready", "device_wait", "waits for the GPU"},
});

constexpr auto model_libraries = std::to_array<std::string_view>(
    {"/transformers/", "/diffusers/", "/accelerate/", "/flax/", "/optax/"});

using Stack = std::vector<Frame>;

/// The outermost frame that a marker matches.
std::pair<Stack::const_iterator, const Marker*> find(const Stack& stack,
                                                     std::span<const Marker> markers) {
  for (auto frame = stack.end(); frame-- != stack.begin();) {
    const auto marker = std::ranges::find_if(markers, [&](const Marker& each) {
      return frame_matches(*frame, each.file, each.function);
    });
    if (marker != markers.end()) return {frame, &*marker};
  }
  return {stack.end(), nullptr};
}

/// A jitted function that the program calls gets there only with arguments that it has not seen.
/// Under `grad` and `vmap`, every call does.
Stack::const_iterator jax_cache_miss(const Stack& stack) {
  const auto outermost = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
    return contains(frame.file, "/jax/_src/") && !frame.file.ends_with("/traceback_util.py");
  });
  return outermost != stack.rend() && outermost->function == "cache_miss" ? outermost.base() - 1
                                                                          : stack.end();
}

/// A compiler runs the user's function to trace it, so the line is the one that called the
/// compiler.
void point_outside(Site& site, Stack::const_iterator compiler) {
  const auto own = std::find_if(compiler, site.stack.cend(), [](const Frame& frame) {
    return frame.owner == owner::user && frame.line;
  });
  if (own != site.stack.cend()) site.point_at(*own);
}

Account account_of(Thread& thread) {
  const Stack& stack = thread.site.stack;
  if (const auto miss = jax_cache_miss(stack); miss != stack.end()) {
    point_outside(thread.site, miss);
    return {spent_on::compiling, "jax_compile", std::string(by_jax)};
  }
  if (const auto [frame, marker] = find(stack, compilers); marker != nullptr) {
    point_outside(thread.site, frame);
    return {spent_on::compiling, marker->kind, std::string(marker->what)};
  }
  const Wait wait = wait_of(thread);
  const bool sleeps = wait == Wait::sleep || wait == Wait::socket;
  // fsspec and its like wait for a thread that waits for the server.
  if (is_loading_data(thread) && (sleeps || wait == Wait::file || wait == Wait::thread))
    return {spent_on::host_work, host_kind::dataset_wait, "waits for a batch's data"};
  if (const Marker* marker = find(stack, input_pipeline).second)
    return {spent_on::host_work, marker->kind, std::string(marker->what)};
  if (const Marker* marker = find(stack, jax_reads).second)
    return {spent_on::sync, marker->kind, std::string(marker->what)};
  if (wait == Wait::importing) return {importing};
  // A call to NCCL only queues a kernel, while Gloo sleeps and MPI spins.
  const bool is_running = thread.state == thread_state::running;
  if (wait == Wait::rendezvous ||
      (wait == Wait::collective && (!is_running || !thread.site.has_python())))
    return {spent_on::other_ranks, "", describe_wait(thread)};
  if (wait == Wait::checkpoint)
    return {spent_on::host_work, "checkpoint", "saves or loads a checkpoint"};
  if (wait == Wait::file)
    return {spent_on::host_work, host_kind::file_wait, "reads or writes files"};
  if (wait == Wait::queue || wait == Wait::thread || wait == Wait::child)
    return {spent_on::host_work, "queue_wait", describe_wait(thread)};
  if (wait == Wait::gpu) return {spent_on::host_work, "", "is in CUDA's driver"};
  const bool waits = wait != Wait::computing && wait != Wait::collective;
  return {spent_on::host_work, sleeps ? host_kind::sleep_or_socket : "",
          waits ? describe_wait(thread) : "computes"};
}

Preparing preparing_in(const Thread& thread, const Account& account) {
  const Stack& stack = thread.site.stack;
  if (stack.empty() || account.activity != spent_on::host_work ||
      !(account.kind.empty() || account.kind == host_kind::sleep_or_socket))
    return Preparing::no;
  const Frame& top = stack.front();
  const Wait wait = wait_of(thread);
  if (top.owner == owner::framework || top.owner == owner::generated ||
      contains_any(top.file, model_libraries) || wait == Wait::gpu)
    return Preparing::yes;
  // Native code waits for Python's lock, and for threads of its own.
  const bool may_be_native = wait == Wait::computing || wait == Wait::lock || wait == Wait::unknown;
  return top.is_own_python() && may_be_native ? Preparing::if_line_launches : Preparing::no;
}

}  // namespace

HostSample classify(Thread thread, Ns time, Accounts& accounts) {
  Account account = account_of(thread);
  const Preparing preparing = preparing_in(thread, account);
  account.line = accounts.line_of(std::move(thread.site), 0);
  return {time, accounts.id_of(std::move(account)), preparing};
}

}  // namespace gpudoctor::timeline
