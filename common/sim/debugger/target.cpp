#include "sim/debugger/target.hpp"

#include <algorithm>

#include "sim/decode/module.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/runtime/runtime.hpp"

namespace sim::debug {
namespace {

Activation activation_at(const Frame& frame, const Instruction& instruction) {
  return {&frame, frame.routine->origin.get(),
          static_cast<u32>(&instruction - frame.routine->code.data()), frame.depth};
}

std::pair<Activity, Path> path_of(Thread thread) {
  const Warp& warp = *thread.warp;
  if (!has_lane(warp.live, thread.lane)) return {Activity::Exited, {nullptr, nullptr, 0}};
  for (const auto& [activity, paths] : {std::pair{Activity::AtBarrier, &warp.at_barrier},
                                        {Activity::AtWarpCall, &warp.at_collective},
                                        {Activity::AtWarpCall, &warp.at_warpgroup},
                                        {Activity::AtClusterBarrier, &warp.at_cluster_barrier},
                                        {Activity::Ready, &warp.ready()}}) {
    for (const Path& path : *paths) {
      if (has_lane(path.lanes, thread.lane)) return {activity, path};
    }
  }
  return {Activity::Running, {warp.current, warp.frame, lane_bit(thread.lane)}};
}

u64 generic_address(Thread thread, Space space, u64 address) {
  return sim::Window::start(space, *thread.warp, thread.lane) + address;
}

bool mentions(const Kernel& kernel, std::string_view symbol) {
  return std::ranges::any_of(kernel.routines, [&](const Routine& routine) {
    if (!routine.origin) return false;
    return std::ranges::any_of(routine.origin->function->statements, [&](const auto& statement) {
      return std::ranges::count(statement.operands, symbol, &ptx::Operand::name) > 0;
    });
  });
}

u32 owner_in(u64 address) { return static_cast<u32>(address >> sim::Window::kOffsetBits); }

}  // namespace

Step step_of(Warp& warp, const Instruction& instruction, LaneMask path, LaneMask lanes) {
  const bool returns = instruction.flow == Flow::Leaves && instruction.targets.empty();
  return {warp, activation_at(*warp.frame, instruction), path, returns ? lanes : 0};
}

std::shared_ptr<const Origin> shared_origin(const Activation& call) {
  return call.frame->routine->origin;
}

Coordinates coordinates_of(Thread thread) {
  const Warp& warp = *thread.warp;
  const Launch& launch = warp.block.grid.launch;
  return {launch.kernel->name, warp.block.grid.id,
          launch.grid,         launch.block,
          warp.block.position, launch.block.position_of(warp.index * kWarpSize + thread.lane),
          warp.index};
}

Activity activity_of(Thread thread) { return path_of(thread).first; }

std::vector<Activation> activations_of(Thread thread) {
  std::vector<Activation> result;
  const Path path = path_of(thread).second;
  const Instruction* at = path.at;
  for (const Frame* frame = path.frame; frame; at = frame->call, frame = frame->caller)
    result.push_back(activation_at(*frame, *at));
  return result;
}

u32 barrier_of(Thread thread) {
  const Path path = path_of(thread).second;
  return static_cast<u32>(thread.warp->row(*path.frame, path.at->in[0])[thread.lane]);
}

SiteId site_of(const Warp& warp) { return warp.site(); }
Block& block_of(Thread thread) { return thread.warp->block; }
u32 thread_count(const Block& block) { return block.thread_count; }
LaneMask live_lanes(const Warp& warp) { return warp.live; }

Thread thread_of(Block& block, u64 index) {
  return {&block.warps[index / kWarpSize], static_cast<int>(index % kWarpSize)};
}

bool is_trying_a_schedule(const Device& device) { return device.ration && !device.ration->samples; }

Device& observe_device(Observer& observer, std::function<void(const Finding&)> on_finding) {
  Device& device = Runtime::instance().device;
  device.observers.attach(observer);
  device.report.on_finding = std::move(on_finding);
  return device;
}

std::string take_news(Device& device) {
  device.flush_printed();
  return device.report.unread_text();
}

std::optional<Contents> read_register(const Activation& call, int lane, std::string_view name) {
  const auto found = call.origin->registers.find(name);
  if (found == call.origin->registers.end()) return std::nullopt;
  const Row& row = call.frame->registers[found->second];
  const bool is_predicate = name.starts_with("%p");
  const bool is_undefined = has_lane(call.frame->undefined_lanes(found->second), lane);
  Contents contents{std::vector<u8>(sizeof(u64)),
                    std::vector(sizeof(u64), is_undefined ? Quality::Undefined : Quality::Defined)};
  write_as<u64>(contents.bytes.data(), is_predicate ? row[0] >> lane & 1 : row[lane]);
  return contents;
}

std::optional<u64> address_of(Thread thread, const Activation& call, std::string_view symbol) {
  if (const auto own = call.origin->variables.find(symbol); own != call.origin->variables.end()) {
    const auto [space, offset] = own->second;
    return generic_address(thread, space,
                           offset + (space == Space::Local ? call.frame->local_start : 0));
  }
  const Kernel& kernel = *thread.warp->block.grid.launch.kernel;
  for (const Region::Part& variable : kernel.shared_variables) {
    if (variable.symbol == symbol) return generic_address(thread, Space::Shared, variable.offset);
  }
  const Symbol* found = kernel.module->find(symbol, call.origin->unit);
  if (!found || !found->variable) return std::nullopt;
  if (found->variable->space != Space::Shared) return found->address;
  if (found->variable->bytes != 0 || !mentions(kernel, symbol)) return std::nullopt;
  return generic_address(thread, Space::Shared, kernel.dynamic_shared_offset);
}

std::optional<u64> address_of_result(Thread thread, const Activation& call) {
  const std::vector<Extent>& results = call.frame->routine->results;
  if (results.empty()) return std::nullopt;
  return generic_address(thread, Space::Local, call.frame->local_start + results[0].offset);
}

Space space_of(u64 address) { return sim::Window::space_of(address); }

Block* Memory::owner_of(u64 address) const {
  const Space space = space_of(address);
  const u32 owner = owner_in(address);
  for (Block* block : blocks) {
    if ((space == Space::Shared && block->serial == owner) ||
        (space == Space::Local && block->serial == sim::block_of(owner)) ||
        (space == Space::Parameter && block->grid.id == owner)) {
      return block;
    }
  }
  return nullptr;
}

std::optional<Memory::Window> Memory::window_at(u64 address) const {
  const auto part = [](Region& region, u64 start, u64 size, u64 offset) -> std::optional<Window> {
    if (offset >= size) return std::nullopt;
    return Window{&region, start + offset, size - offset};
  };
  const Space space = space_of(address);
  if (space == Space::Global) {
    Region* region = device ? device->memory.find(address) : nullptr;
    return region ? part(*region, 0, region->size, address - region->base) : std::nullopt;
  }
  Block* block = owner_of(address);
  if (!block) return std::nullopt;
  const u64 offset = address & sim::Window::kOffsetMask;
  if (space != Space::Local) {
    Region& region = space == Space::Shared ? block->shared : block->grid.parameters;
    return part(region, 0, region.size, offset);
  }
  const u32 index = owner_in(address) % kMaxBlockThreads;
  if (index >= block->thread_count) return std::nullopt;
  const auto [warp, lane] = thread_of(*block, index);
  return part(warp->stacks, lane * warp->stack_stride, warp->stack_stride, offset);
}

Contents Memory::read(u64 address, u64 bytes) const {
  Contents contents{std::vector<u8>(bytes), std::vector(bytes, Quality::OutOfBounds)};
  const std::optional<Window> window = window_at(address);
  if (!window) return contents;
  Region& region = *window->region;
  bytes = std::min(bytes, window->bytes);
  region.materialize(window->offset, bytes);
  for (u64 index = 0; index < bytes; ++index) {
    const u8 state = region.state[window->offset + index];
    if (state & kGuarded) continue;
    contents.bytes[index] = region.data[window->offset + index];
    contents.quality[index] = state & kDefined ? Quality::Defined : Quality::Undefined;
  }
  return contents;
}

std::optional<Allocation> Memory::allocation_at(u64 address) const {
  const std::optional<Window> window = window_at(address);
  if (!window) return std::nullopt;
  const Region& region = *window->region;
  const u64 start = address - window->offset;
  if (space_of(address) == Space::Global) {
    if (!region.buffer) return Allocation{start, region.size, region.name};
    return Allocation{start + region.buffer->offset, region.buffer->bytes, region.buffer->name};
  }
  if (space_of(address) != Space::Shared) return std::nullopt;
  const Kernel& kernel = *owner_of(address)->grid.launch.kernel;
  for (const Region::Part& variable : kernel.shared_variables) {
    if (window->offset - variable.offset < variable.size)
      return Allocation{start + variable.offset, variable.size, variable.name};
  }
  if (window->offset < kernel.dynamic_shared_offset) return std::nullopt;
  return Allocation{start + kernel.dynamic_shared_offset,
                    region.size - kernel.dynamic_shared_offset, ""};
}

bool Memory::is_repeatable(u64 address) const { return device->memory.is_device_address(address); }

std::vector<Memory::Touch> Memory::touches(const Request& request, u64 address, u64 bytes) const {
  std::vector<Touch> result;
  const std::optional<Window> window = window_at(address);
  if (!window || window->region != request.region) return result;
  const MemoryAccess& access = request.instruction.memory;
  const bool writes = (access.flags & kWrites) != 0;
  for (const int lane : Lanes{request.lanes}) {
    const u64 first = std::max(request.offsets[lane], window->offset);
    if (first >= std::min(request.offsets[lane] + access.bytes, window->offset + bytes)) continue;
    result.push_back({{&request.warp, request.thread_lane(lane)},
                      first - window->offset,
                      !writes || (access.flags & kAtomicUpdate) != 0,
                      writes});
  }
  return result;
}

std::optional<std::pair<u64, u64>> Memory::bytes_accessed_by(Thread thread) const {
  const Instruction& instruction = *thread.warp->current;
  const MemoryAccess& access = instruction.memory;
  if (access.bytes == 0 || access.base == kNoSlot) return std::nullopt;
  const u64 address = addresses_of(*thread.warp, instruction)[thread.lane];
  const Space space = access.space == Space::Generic ? space_of(address) : access.space;
  if (space == Space::Local || space == Space::Parameter) return std::nullopt;
  const Region* region = space == Space::Shared ? nullptr : device->memory.find(address);
  const u64 offset = region ? address - region->base : address & sim::Window::kOffsetMask;
  return std::pair(offset, offset + access.bytes);
}

}  // namespace sim::debug
