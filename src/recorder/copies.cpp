#include "recorder/copies.hpp"

#include "recorder/allocations.hpp"
#include "recorder/hash_map.hpp"
#include "recorder/host_memory.hpp"
#include "recorder/stream_conflicts.hpp"
#include "recorder/streams.hpp"
#include "recorder/timeline.hpp"

namespace gpudoctor::recorder {
namespace {

using channel::Copy;
using channel::CopyEnd;
using channel::Region;
using channel::Side;

void resolve(CopyEnd& end) {
  if (end.region != Region::unknown) return;
  const auto device = device_buffer_at(end.address);
  if (end.address == 0) {
    end.region = Region::null;
  } else if (const auto pinned = pinned_buffer_at(end.address)) {
    end.region = Region::pinned;
    end.buffer = *pinned;
  } else if (!device || device->freed != 0) {
    // The host may have mapped a freed buffer's addresses since.
    end.region = ordinary_region(end.address);
  }
  if (end.region != Region::unknown || !device) return;
  end.region = Region::device;
  end.buffer = *device;
}

/// A loop with one chunk too many starts its last copy behind the buffer.
void resolve_stray(CopyEnd& end) {
  if (end.region != Region::unknown || end.declared != Side::device) return;
  if (const auto buffer = device_buffer_below(end.address)) end.buffer = *buffer;
}

CopyEnd pitched_end(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch,
                    std::size_t x, std::size_t y) {
  const bool on_host = type == CU_MEMORYTYPE_HOST;
  const Side side = on_host ? Side::host : type == CU_MEMORYTYPE_DEVICE ? Side::device : Side::any;
  return {(on_host ? key_of(host) : device) + y * pitch + x, pitch, side};
}

template <typename Request>
Copy copy_of_rows(const Request& copy, std::size_t to_row, std::size_t from_row, std::size_t rows) {
  if (copy.dstMemoryType == CU_MEMORYTYPE_ARRAY || copy.srcMemoryType == CU_MEMORYTYPE_ARRAY)
    return {};
  return {pitched_end(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstPitch,
                      copy.dstXInBytes, to_row),
          pitched_end(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcPitch,
                      copy.srcXInBytes, from_row),
          copy.WidthInBytes, rows};
}

/// The runtime knows a variable's size itself, so its own look-up does not show it.
std::optional<channel::Buffer> variable_of(const RunningLibraryCall& running) {
  if (running.symbol == nullptr) return {};
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const CUresult result =
      running.library != nullptr
          ? driver.library_global(&address, &bytes, static_cast<CUlibrary>(running.library),
                                  running.symbol)
          : driver.module_global(&address, &bytes, static_cast<CUmodule>(running.module),
                                 running.symbol);
  if (!ok(result)) return {};
  return channel::Buffer{.address = address, .bytes = bytes};
}

/// Returns the result. If the driver has refused the copy, it first records what lies at both ends.
CUresult note_refusal(Call& call, CUresult result, const Copy& copy) {
  if (result != CUDA_ERROR_INVALID_VALUE || copy.rows == 0) return result;
  Copy resolved = resolve_ends(copy);
  resolve_stray(resolved.to);
  resolve_stray(resolved.from);
  return call.failed(result, {.copy = &resolved});
}

template <typename Action>
CUresult while_copying(Call& call, const Copy& copy, CUstream stream, bool is_async,
                       Action action) {
  this_thread.copy = &copy;
  const CUresult result =
      keeps_timeline() ? copy_in_timeline(copy, call.resolve(stream), is_async, Deferred(action))
                       : action();
  this_thread.copy = nullptr;
  if (checks_stream_order() && ok(result)) check_copy_order(copy, call.resolve(stream));
  return note_refusal(call, result, copy);
}

}  // namespace

Copy linear_copy(std::uint64_t to, Side to_side, std::uint64_t from, Side from_side,
                 std::uint64_t bytes) {
  return {{to, bytes, to_side}, {from, bytes, from_side}, bytes, 1};
}

Copy pitched_copy(const CUDA_MEMCPY2D* copy) {
  return copy != nullptr ? copy_of_rows(*copy, copy->dstY, copy->srcY, copy->Height) : Copy{};
}

Copy volume_copy(const CUDA_MEMCPY3D* copy) {
  if (copy == nullptr) return {};
  if (copy->Depth > 1 && (copy->dstHeight != copy->Height || copy->srcHeight != copy->Height))
    return {};
  return copy_of_rows(*copy, copy->dstZ * copy->dstHeight + copy->dstY,
                      copy->srcZ * copy->srcHeight + copy->srcY, copy->Height * copy->Depth);
}

Copy fill_of(CUdeviceptr to, std::size_t pitch, std::uint32_t value_bytes, std::size_t count,
             std::size_t rows) {
  return {.to = {to, pitch, Side::device},
          .row_bytes = count * value_bytes,
          .rows = rows,
          .fill_bytes = value_bytes};
}

CUresult make_copy(Call& call, const Copy& copy) {
  return while_copying(call, copy, nullptr, false, [&] { return wait_for_device(call); });
}

CUresult make_copy(Call& call, const Copy& copy, CUstream stream) {
  return while_copying(call, copy, stream, true, [&] {
    return copy.fill_bytes != 0 ? queue_fill(call, stream, copy.row_bytes * copy.rows)
                                : queue_work(call, stream, true);
  });
}

CUresult copy_untimed(Call& call, const Copy& copy) {
  return note_refusal(call, wait_for_device(call), copy);
}

CUresult copy_untimed(Call& call, const Copy& copy, CUstream stream) {
  return note_refusal(call, queue_work(call, stream, true), copy);
}

CUresult get_global(Call& call, CUmodule module, CUlibrary library, const char* name) {
  const CUresult result = call();
  if (RunningLibraryCall* running = this_thread.library_call; ok(result) && running != nullptr) {
    running->symbol = name;
    running->module = module;
    running->library = library;
  }
  return result;
}

Copy runtime_copy(const RunningLibraryCall& running) {
  const library_api::Function& function = library_api::functions[running.call.function - 1];
  const auto argument = [&](std::string_view name) -> std::uint64_t {
    const auto index = function.index_of(name);
    return index ? running.call.arguments[*index] : 0;
  };
  if (function.index_of("dpitch") && function.index_of("spitch")) {
    return resolve_ends({{argument("dst"), argument("dpitch")},
                         {argument("src"), argument("spitch")},
                         argument("width"),
                         argument("height")});
  }
  if (!function.index_of("symbol")) return {};
  Copy copy =
      linear_copy(argument("dst"), Side::any, argument("src"), Side::any, argument("count"));
  CopyEnd& variable = function.index_of("symbol") == 0 ? copy.to : copy.from;
  variable.address = argument("symbol");
  if (const auto buffer = variable_of(running)) {
    variable = {.address = buffer->address + argument("offset"),
                .pitch = copy.row_bytes,
                .region = Region::symbol,
                .buffer = *buffer,
                .symbol = store_name(running.symbol)};
  }
  return resolve_ends(copy);
}

Copy resolve_ends(Copy copy) {
  resolve(copy.to);
  if (copy.fill_bytes == 0) resolve(copy.from);
  return copy;
}

}  // namespace gpudoctor::recorder
