#include "model/evidence_json.hpp"

#include <array>

#include <string_view>

namespace gpudoctor {
namespace {

constexpr std::array<std::string_view, 4> status_names{"passed", "failed", "unknown",
                                                       "not-applicable"};

constexpr std::array<std::string_view, 5> clock_names{"log", "checks", "wall", "output", "end"};

}  // namespace

// A moment is two members of the object that has it.
void put_field(Json& object, const char* key, const Moment& time) {
  object[key] = time.value;
  object["clock"] = clock_names.at(static_cast<std::size_t>(time.clock));
}
/// The first release stored no clock. It kept each clock's values in a range of their own.
void get_field(const Json& object, const char* key, Moment& time) {
  constexpr std::uint64_t first_wall = std::uint64_t{1} << 60;
  constexpr std::uint64_t first_output = std::uint64_t{1} << 63;
  get_field(object, key, time.value);
  if (object.contains("clock")) {
    time.clock = enumerator<Clock>(clock_names, object["clock"]).value_or(Clock::end);
  } else if (time.value >= first_output) {
    time = {Clock::output, time.value - first_output};
  } else if (time.value >= first_wall) {
    time.clock = Clock::wall;
  } else {
    time.clock = object.contains("quote") ? Clock::log : Clock::checks;
  }
}
void each_member_string(Moment& /*time*/, const StringVisitor& /*visitor*/) {}

void to_json(Json& json, const CheckStatus& value) {
  json = status_names.at(static_cast<std::size_t>(value));
}
void from_json(const Json& json, CheckStatus& value) {
  value = enumerator<CheckStatus>(status_names, json).value_or(CheckStatus::unknown);
}

GPUDOCTOR_JSON(DeviceLimits, key("max_grid", v.max_grid), key("max_block", v.max_block),
               key("max_threads_per_block", v.max_threads_per_block),
               key("shared_bytes_per_block", v.shared_bytes_per_block),
               key("shared_bytes_per_block_opt_in", v.shared_bytes_per_block_opt_in),
               key("registers_per_block", v.registers_per_block))
GPUDOCTOR_JSON(Device, key("index", v.index), key("name", v.name), key("uuid", v.uuid),
               key("compute_capability", v.compute_capability),
               key("memory_total_bytes", v.memory_total_bytes),
               key("memory_free_bytes", v.memory_free_bytes),
               key("multiprocessors", v.multiprocessors), key("limits", v.limits),
               key("watchdog", v.watchdog), key("integrated", v.integrated),
               key("compute_mode", v.compute_mode), key("driver_version", v.driver_version),
               key("cuda_version", v.cuda_version))

GPUDOCTOR_JSON(Frame, key("language", v.language), key("file", v.file), key("line", v.line),
               key("function", v.function), key("module", v.module), key("owner", v.owner))
GPUDOCTOR_JSON(Site, key("file", v.file), key("line", v.line), key("function", v.function),
               key("module", v.module), key("api", v.api), key("library", v.library),
               key("pool", v.pool), key("approximate", v.approximate), key("stack", v.stack),
               key("source", v.source), key("fused_operations", v.fused_operations))
GPUDOCTOR_JSON(Quote, key("line", v.line), key("text", v.text), key("input", v.input))
GPUDOCTOR_JSON(ProcessId, key("pid", v.pid), key("rank", v.rank), key("host", v.host))

GPUDOCTOR_JSON(BufferArgument, key("position", v.position), key("allocation", v.allocation),
               key("address", v.address), key("bytes", v.bytes), key("guarded", v.guarded),
               key("freed", v.freed), key("allocated_at", v.allocated_at),
               key("freed_at", v.freed_at), key("ends_live_buffer", v.ends_live_buffer),
               key("is_tensor", v.is_tensor), key("inside_struct", v.inside_struct))
GPUDOCTOR_JSON(KernelResources, key("registers_per_thread", v.registers_per_thread),
               key("static_shared_bytes", v.static_shared_bytes),
               key("max_dynamic_shared_bytes", v.max_dynamic_shared_bytes),
               key("max_threads_per_block", v.max_threads_per_block))
GPUDOCTOR_JSON(HostArgument, key("position", v.position), key("address", v.address),
               key("region", v.region), key("inside_struct", v.inside_struct))
GPUDOCTOR_JSON(Launch, key("kernel", v.kernel), key("grid", v.grid), key("block", v.block),
               key("dynamic_shared_bytes", v.dynamic_shared_bytes), key("device", v.device),
               key("site", v.site), key("in_graph", v.in_graph),
               key("has_null_argument", v.has_null_argument), key("resources", v.resources),
               key("buffers", v.buffers), key("launches_children", v.launches_children),
               key("device_launched", v.device_launched), key("unknown_nodes", v.unknown_nodes),
               key("forward_site", v.forward_site), key("backward_site", v.backward_site),
               key("replay_site", v.replay_site), key("zero_arguments", v.zero_arguments),
               key("host_arguments", v.host_arguments), key("library_call", v.library_call),
               key("resident_blocks", v.resident_blocks))
GPUDOCTOR_JSON(SlowLaunch, key("launch", v.launch), key("ms", v.ms), key("finished", v.finished),
               key("may_include_waiting", v.may_include_waiting), key("timed_with", v.timed_with))
GPUDOCTOR_JSON(Overrun, key("launch", v.launch), key("buffer", v.buffer),
               key("bytes_past_end", v.bytes_past_end))
GPUDOCTOR_JSON(RecentLaunch, key("launch", v.launch), key("repeats", v.repeats),
               key("finished", v.finished))
GPUDOCTOR_JSON(KernelTotal, key("last", v.last), key("launches", v.launches))

GPUDOCTOR_JSON(Questions, key("wrong", v.wrong), key("nan", v.nan), key("most_runs", v.most_runs),
               key("is_rank", v.is_rank), key("read_input", v.read_input),
               key("has_sanitizer", v.has_sanitizer), key("ignored", v.ignored))
GPUDOCTOR_JSON(CheckPlan, key("checker", v.checker), key("kernels", v.kernels),
               key("launches", v.launches), key("printed_nan", v.printed_nan),
               key("device_stacks", v.device_stacks))
GPUDOCTOR_JSON(KernelUse, key("symbol", v.symbol), key("first", v.first),
               key("launches", v.launches), key("built_in", v.built_in))
GPUDOCTOR_JSON(BufferUse, key("kind", v.kind), key("launch", v.launch), key("position", v.position),
               key("offset", v.offset), key("bytes", v.bytes),
               key("on_default_stream", v.on_default_stream), key("is_first", v.is_first))
GPUDOCTOR_JSON(StreamConflict, key("buffer", v.buffer), key("earlier", v.earlier),
               key("later", v.later), key("was_freed", v.was_freed))
GPUDOCTOR_JSON(FrameworkCheck, key("checker", v.checker), key("framework", v.framework),
               key("operations", v.operations), key("finished", v.finished), key("gaps", v.gaps))
GPUDOCTOR_JSON(TensorRange, key("type", v.type), key("shape", v.shape), key("least", v.least),
               key("most", v.most), key("masked", v.masked))
GPUDOCTOR_JSON(NonFiniteOrigin, key("framework", v.framework), key("source", v.source),
               key("operation", v.operation), key("value", v.value), key("type", v.type),
               key("phase", v.phase), key("module", v.module), key("step", v.step),
               key("step_counts", v.step_counts), key("inputs", v.inputs), key("site", v.site),
               key("backward_site", v.backward_site), key("reached", v.reached),
               key("read_infinity", v.read_infinity), key("reached_site", v.reached_site))

GPUDOCTOR_JSON(Activity, key("seen_ns", v.seen_ns), key("last_used_ns", v.last_used_ns),
               key("ended_ns", v.ended_ns), key("exiting", v.exiting),
               key("exit_code", v.exit_code), key("launches_per_s", v.launches_per_s),
               key("last_launch", v.last_launch), key("unfinished", v.unfinished))
GPUDOCTOR_JSON(Stall, key("since_ns", v.since_ns), key("ms", v.ms),
               key("used_afterwards_ms", v.used_afterwards_ms), key("passed_limit", v.passed_limit))
GPUDOCTOR_JSON(Thread, key("id", v.id), key("name", v.name), key("state", v.state),
               key("system_call", v.system_call), key("target", v.target), key("site", v.site))
GPUDOCTOR_JSON(Worker, key("pid", v.pid), key("main_thread", v.main_thread))
GPUDOCTOR_JSON(Stacks, key("threads", v.threads), key("workers", v.workers),
               key("unread", v.unread))
GPUDOCTOR_JSON(CollectiveCall, key("operation", v.operation), key("count", v.count),
               key("type", v.type), key("bytes", v.bytes), key("reduction", v.reduction),
               key("root", v.root), key("site", v.site))
GPUDOCTOR_JSON(Communicator, key("id", v.id), key("rank", v.rank), key("size", v.size),
               key("made", v.made), key("ended", v.ended), key("captured", v.captured),
               key("refused", v.refused), key("sites", v.sites), key("calls", v.calls),
               key("latest", v.latest))

GPUDOCTOR_JSON(TimeShares, key("busy_ms", v.busy_ms), key("copying_ms", v.copying_ms),
               key("waiting_ms", v.waiting_ms), key("idle_ms", v.idle_ms))
GPUDOCTOR_JSON(TimeEntry, key("activity", v.activity), key("kind", v.kind), key("what", v.what),
               key("site", v.site), key("gpu_ms", v.gpu_ms), key("idle_ms", v.idle_ms),
               key("host_ms", v.host_ms), key("count", v.count), key("bytes", v.bytes),
               key("grid", v.grid), key("block", v.block))
GPUDOCTOR_JSON(Steps, key("count", v.count), key("warm_up", v.warm_up), key("mean_ms", v.mean_ms),
               key("fastest_ms", v.fastest_ms), key("slowest_ms", v.slowest_ms),
               key("first_line", v.first_line))
GPUDOCTOR_JSON(Period, key("begin_ms", v.begin_ms), key("shares", v.shares), key("steps", v.steps))
GPUDOCTOR_JSON(StepPiece, key("stream", v.stream), key("activity", v.activity), key("what", v.what),
               key("place", v.place), key("begin_ms", v.begin_ms), key("ms", v.ms))
GPUDOCTOR_JSON(TimeUse, key("start_up_ms", v.start_up_ms), key("warm_up_ms", v.warm_up_ms),
               key("afterwards_ms", v.afterwards_ms), key("unseen_ms", v.unseen_ms),
               key("shares", v.shares), key("steps", v.steps), key("launches", v.launches),
               key("outside_steps", v.outside_steps), key("gpus", v.gpus), key("cores", v.cores),
               key("short_work_ms", v.short_work_ms), key("frameworks", v.frameworks),
               key("losses", v.losses), key("kernels", v.kernels), key("lines", v.lines),
               key("pauses", v.pauses), key("periods", v.periods),
               key("typical_step", v.typical_step), key("typical_step_ms", v.typical_step_ms))
GPUDOCTOR_JSON(GpuUnderLoad, key("uuid", v.uuid), key("readings", v.readings),
               key("readings_with_others", v.readings_with_others), key("slowdowns", v.slowdowns),
               key("lost_clock", v.lost_clock), key("link_gb_per_s", v.link_gb_per_s),
               key("link_peak_gb_per_s", v.link_peak_gb_per_s))

GPUDOCTOR_JSON(MemoryAccess, key("space", v.space), key("operation", v.operation),
               key("bytes", v.bytes))
GPUDOCTOR_JSON(FaultingThread, key("index", v.index), key("address", v.address))
GPUDOCTOR_JSON(KernelException, key("name", v.name), key("code", v.code),
               key("overflowed_stack", v.overflowed_stack), key("trapped", v.trapped),
               key("kernel", v.kernel), key("grid", v.grid), key("block", v.block),
               key("function", v.function), key("offset", v.offset), key("site", v.site),
               key("access", v.access), key("block_index", v.block_index),
               key("threads", v.threads), key("static_shared_bytes", v.static_shared_bytes),
               key("calls_malloc", v.calls_malloc))

GPUDOCTOR_JSON(CopyEnd, key("address", v.address), key("pitch", v.pitch),
               key("declared", v.declared), key("region", v.region), key("buffer", v.buffer),
               key("symbol", v.symbol))
GPUDOCTOR_JSON(Copy, key("to", v.to), key("from", v.from), key("row_bytes", v.row_bytes),
               key("rows", v.rows), key("fill_bytes", v.fill_bytes))
GPUDOCTOR_JSON(LibraryCall, key("function", v.function), key("arguments", v.arguments),
               key("scalars_on_device", v.scalars_on_device))
GPUDOCTOR_JSON(HostFault, key("address", v.address), key("order", v.time), key("site", v.site),
               key("buffer", v.buffer), key("copy", v.copy), key("library_call", v.library_call))

GPUDOCTOR_JSON(SiteUsage, key("site", v.site), key("kind", v.kind), key("device", v.device),
               key("made", v.made), key("live", v.live), key("live_bytes", v.live_bytes),
               key("peak_bytes", v.peak_bytes), key("threads", v.threads))
GPUDOCTOR_JSON(TensorSite, key("site", v.site), key("device", v.device), key("purpose", v.purpose),
               key("live", v.live), key("live_bytes", v.live_bytes),
               key("for_backward", v.for_backward), key("concatenates", v.concatenates),
               key("steps_of_more_bytes", v.steps_of_more_bytes),
               key("steps_of_more_tensors", v.steps_of_more_tensors))
GPUDOCTOR_JSON(TensorUse, key("peak_bytes", v.peak_bytes), key("last_bytes", v.last_bytes),
               key("pool_peak_bytes", v.pool_peak_bytes), key("backward_passes", v.backward_passes),
               key("peak_at_end", v.peak_at_end), key("sampled_bytes", v.sampled_bytes),
               key("at_peak", v.at_peak))
GPUDOCTOR_JSON(Shortage, key("requested_bytes", v.requested_bytes),
               key("total_bytes", v.total_bytes), key("free_bytes", v.free_bytes),
               key("process_bytes", v.process_bytes), key("others_bytes", v.others_bytes),
               key("pool_reserved_bytes", v.pool_reserved_bytes),
               key("pool_allocated_bytes", v.pool_allocated_bytes),
               key("host_available_bytes", v.host_available_bytes), key("device", v.device),
               key("sites", v.sites), key("limit_bytes", v.limit_bytes), key("tensors", v.tensors),
               key("other_processes", v.other_processes))
GPUDOCTOR_JSON(MemoryUse, key("total_bytes", v.total_bytes),
               key("free_at_first_context_bytes", v.free_at_first_context_bytes),
               key("free_bytes", v.free_bytes), key("sampled_at_ms", v.sampled_at_ms),
               key("free_min_bytes", v.free_min_bytes), key("peak_bytes", v.peak_bytes),
               key("sites", v.sites), key("tensors", v.tensors))
GPUDOCTOR_JSON(Budget, key("bytes", v.bytes), key("simulated", v.simulated),
               key("held_bytes", v.held_bytes))
GPUDOCTOR_JSON(GuardCoverage, key("guarded", v.guarded), key("over_budget", v.over_budget),
               key("other_kinds", v.other_kinds), key("with_slack", v.with_padding),
               key("alignment", v.alignment))

GPUDOCTOR_JSON(Timing, key("kernel", v.kernel), key("work", v.work), key("unit", v.unit),
               key("ms", v.ms), key("full_work", v.full_work))
GPUDOCTOR_JSON(ValueSample, key("index", v.index), key("input", v.input),
               key("expected", v.expected), key("actual", v.actual))
GPUDOCTOR_JSON(Comparison, key("buffer", v.buffer), key("element_type", v.element_type),
               key("elements", v.elements), key("mismatches", v.mismatches),
               key("tolerance", v.tolerance), key("unchanged", v.unchanged),
               key("samples", v.samples), key("has_reference", v.has_reference),
               key("worst", v.worst), key("largest_error", v.largest_error),
               key("depends_on_poison", v.depends_on_poison))
GPUDOCTOR_JSON(Figure, key("name", v.name), key("value", v.value), key("unit", v.unit))
GPUDOCTOR_JSON(BufferName, key("name", v.name), key("address", v.address),
               key("element_bytes", v.element_bytes), key("elements", v.elements))
GPUDOCTOR_JSON(Observations, key("timings", v.timings), key("comparisons", v.comparisons),
               key("figures", v.figures), key("buffers", v.buffers))

GPUDOCTOR_JSON(StoredEvent, key("kind", v.name), key("details", v.details))

namespace {

void common_keys(auto& v, auto key) {
  key("quote", v.quote), key("seen", v.seen), key("count", v.count), key("order", v.time);
}

}  // namespace

void to_json(Json& json, const Event& value) {
  json = stored_form(value);
  common_keys(value, [&](const char* key, const auto& member) { put_field(json, key, member); });
}

void from_json(const Json& json, Event& value) {
  const auto stored = json.get<StoredEvent>();
  value = make_event(kind_of(stored).value(), stored.details);
  common_keys(value, [&](const char* key, auto& member) { get_field(json, key, member); });
}

void each_member_string(Event& value, const StringVisitor& visitor) {
  EventDetails details = stored_form(value).details;
  if (!std::holds_alternative<DriverCall>(value.data)) each_string(details, visitor);
  value.data = make_event(value.kind, details).data;
  common_keys(value, [&](const char*, auto& member) { each_string(member, visitor); });
}

GPUDOCTOR_JSON(Check, key("name", v.name), key("status", v.status), key("detail", v.detail))
GPUDOCTOR_JSON(GpuProcess, key("pid", v.pid), key("name", v.name), key("bytes", v.bytes),
               key("idle", v.idle), key("hidden", v.hidden), key("owner", v.owner),
               key("command", v.command), key("age_ms", v.age_ms), key("container", v.container),
               key("job", v.job), key("stopped", v.stopped), key("orphaned", v.orphaned))
GPUDOCTOR_JSON(DeviceHealth, key("uuid", v.uuid), key("memory_used_bytes", v.memory_used_bytes),
               key("tenants", v.processes), key("drives_display", v.drives_display),
               key("is_numa_node", v.is_numa_node), key("ecc_uncorrected", v.ecc_uncorrected),
               key("remapped_rows", v.remapped_rows), key("throttle_reasons", v.throttle_reasons),
               key("pcie_generation", v.pcie_generation),
               key("pcie_generation_max", v.pcie_generation_max), key("pcie_width", v.pcie_width),
               key("pcie_width_max", v.pcie_width_max), key("memory_gb_per_s", v.memory_gb_per_s),
               key("memory_peak_gb_per_s", v.memory_peak_gb_per_s),
               key("host_link_gb_per_s", v.host_link_gb_per_s),
               key("host_link_peak_gb_per_s", v.host_link_peak_gb_per_s), key("index", v.index),
               key("name", v.name), key("memory_free_bytes", v.memory_free_bytes))
GPUDOCTOR_JSON(Machine, key("checks", v.checks), key("health", v.health), key("host", v.host),
               key("signs", v.events))

GPUDOCTOR_JSON(Failure, key("call", v.call), key("code", v.code), key("name", v.name),
               key("library", v.library), key("count", v.count), key("order", v.time),
               key("site", v.site), key("quote", v.quote), key("repeat_lines", v.repeat_lines),
               key("code_inferred", v.code_inferred), key("driver_message", v.driver_message),
               key("launch", v.launch), key("shortage", v.shortage),
               key("allocated_afterwards", v.allocated_afterwards),
               key("launched_afterwards", v.launched_afterwards),
               key("succeeded_afterwards", v.succeeded_afterwards), key("by_profile", v.by_profile),
               key("by_pool", v.by_pool), key("copy", v.copy), key("library_call", v.library_call),
               key("from_dump", v.from_dump))
GPUDOCTOR_JSON(Process, key("id", v.id), key("job_size", v.job_size), key("recorded", v.recorded),
               key("cuda_started", v.cuda_started), key("forked_after_init", v.forked_after_init),
               key("failures", v.failures), key("signs", v.events), key("launches", v.launches),
               key("kernels", v.kernels), key("suspects", v.suspects),
               key("last_launches", v.last_launches), key("slow_launches", v.slow_launches),
               key("stale_launches", v.stale_launches), key("overruns", v.overruns),
               key("memory", v.memory), key("guard", v.guard), key("gaps", v.gaps),
               key("caveats", v.caveats), key("unfinished_launches", v.unfinished_launches),
               key("blocked_on_queue_ms", v.blocked_on_queue_ms), key("uses_mps", v.uses_mps),
               key("host_only_ms", v.host_only_ms), key("cuda_started_at", v.cuda_started_at),
               key("exception", v.exception), key("host_fault", v.host_fault),
               key("activity", v.activity), key("communicators", v.communicators),
               key("stacks", v.stacks), key("time_use", v.time_use),
               key("kernel_uses", v.kernel_uses), key("sampled_launches", v.sampled_launches),
               key("printed_sites", v.printed_sites), key("stream_conflicts", v.stream_conflicts),
               key("lost_stream_order", v.lost_stream_order),
               key("framework_checks", v.framework_checks), key("non_finite", v.non_finite))
GPUDOCTOR_JSON(ProgramExit, key("code", v.code), key("signal", v.signal),
               key("deadline_passed", v.deadline_passed))
GPUDOCTOR_JSON(Repeats, key("wall_ms", v.wall_ms), key("kernel_ms", v.kernel_ms))
GPUDOCTOR_JSON(Evidence, key("devices", v.devices), key("processes", v.processes),
               key("machine", v.machine), key("observations", v.observations), key("exit", v.exit),
               key("told_to_stop", v.told_to_stop), key("wall_ms", v.wall_ms),
               key("repeats", v.repeats), key("budget", v.budget), key("profile", v.profile),
               key("hang_after_ms", v.hang_after_ms), key("pinpointed", v.pinpointed),
               key("swept", v.swept), key("padded_allocation", v.padded_allocation),
               key("extra_elements", v.extra_elements), key("situations", v.situation.words),
               key("situation_values", v.situation.values), key("last_error", v.last_error),
               key("caveats", v.caveats), key("not_examined", v.not_examined),
               key("wanted_core_dump", v.wanted_core_dump), key("stall", v.stall),
               key("under_load", v.under_load), key("questions", v.questions),
               key("checks", v.checks), key("check_failure", v.check_failure),
               key("interrupted", v.interrupted), key("output_bytes", v.output_bytes))

}  // namespace gpudoctor
