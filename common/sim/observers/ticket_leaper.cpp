#include "sim/observers/ticket_leaper.hpp"

#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/program/steering.hpp"

namespace sim {
namespace {

// The pattern is taken from so many tickets and steps, but for the first tickets, which have few
// predecessors or none.
constexpr u64 kTicketsForPattern = 40;
constexpr u64 kStepsForPattern = 400'000;
constexpr u64 kFirstRegular = 4;
// A total that is kept in two halves of 16 bits must have shown its first carry.
constexpr u64 kBytesForRecords = 1 << 20;

// A leap adds this part of the ticket's number. It is small, so that a loop meets its own limit,
// and ends, before it could be handed a ticket that its arithmetic was never meant for.
constexpr u64 kPartOfLeap = 4;
constexpr u64 kLastTickets = 4;       // Of a loop, which are all drawn.
constexpr u64 kMostPublished = 2048;  // More predecessors than a block looks at in one go.
constexpr std::size_t kMostRecords = 64;

constexpr int kFewestBitsOfTicket = 16;

}  // namespace

std::optional<u64> TicketLeaper::Record::ticket_at(const Region& region, u64 offset) const {
  // Records may also lie in falling order.
  const i64 later = static_cast<i64>(offset - first.offset) / static_cast<i64>(stride);
  const bool is_inside = offset - (first.offset + later * stride) < first.bytes;
  if (&region != first.region || later < 0 || !is_inside) return std::nullopt;
  return kFirstRegular + later;
}

void TicketLeaper::block_started(Block& block) {
  has_accessed_.resize(device_.block_slots);
  has_accessed_[block.slot] = false;
  if (!block.grid.admission().may_leap()) return;
  if (course_.task != block.grid.task.serial && !course_.is_leaping) {
    course_ = {};
    course_.task = block.grid.task.serial;
    course_.first_step = device_.steps;
  }
  ++course_.blocks;
}

void TicketLeaper::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !device_.ration) return;
  const Block& block = request.warp.block;
  const MemoryAccess& access = request.instruction.memory;
  // A counter that a block uses later may hand out slots, or tell that others have finished.
  const bool begins_block = !has_accessed_[block.slot];
  has_accessed_[block.slot] = true;
  const bool draws = is_draw(request.instruction);
  has_seen_tickets_ |= begins_block && draws && device_.ration->sampled_grids == 0;
  if (course_.task != block.grid.task.serial) return;

  const CounterWord word = CounterWord::of(request);
  if (!course_.counter && begins_block && draws) course_.counter = word;
  if (!course_.counter) return;
  if (draws && word == course_.counter) return note_draw(request, begins_block);
  if (begins_block || (word == course_.counter && !course_.is_leaping)) device_.ration->give_up();

  const bool updates_blindly = (access.flags & kResultUnused) != 0;
  if (!(access.flags & kWrites) || ((access.flags & kAtomicUpdate) && !updates_blindly))
    note_read(request);
  if ((access.flags & kWrites) && !course_.is_leaping) note_write(request);
}

void TicketLeaper::note_draw(const Request& request, bool begins_block) {
  Course& course = course_;
  const u64 count = course.counter->value();
  const u64 increment = count - std::exchange(course.last_count, count);
  const u64 ticket = course.next_ticket++;
  if (ticket == 1) course.increment = increment;
  const bool is_new_loop = course.is_leaping && !begins_block && !course.draws_again;
  // With atomicInc, the last draw sets the counter back to zero.
  const bool is_even = ticket <= 1 || increment == course.increment || count == 0;
  if (!is_even || is_new_loop) device_.ration->give_up();
  course.draws_again |= !begins_block;

  if (!course.is_leaping) {
    const bool has_pattern = ticket >= kTicketsForPattern &&
                             device_.steps - course.first_step >= kStepsForPattern &&
                             (!device_.ration->grows_evenly || course.reach >= kBytesForRecords);
    if (has_pattern) {
      begin_leaping(request.warp.block.grid);
    } else {
      course.rounds.emplace_back();
    }
  }
  course.drawer = &request.warp;
  course.polled.clear();
}

void TicketLeaper::note_read(const Request& request) {
  Course& course = course_;
  const Region& region = *request.region;
  course.regions_read.insert(&region);
  if (request.instruction.memory.flags & kStrong) {
    course.reads_from_others = true;
    if (course.is_leaping && course.records.empty()) device_.ration->sample_is_final = false;
    // The first look finds what the memory held before the call's blocks, as it may on a GPU.
    for (const int lane : Lanes{request.lanes}) {
      if (course.polled.contains(request.addresses[lane]))
        publish_for(region, request.offsets[lane]);
    }
    for (const int lane : Lanes{request.lanes}) course.polled.insert(request.addresses[lane]);
    return;
  }

  if (!region.buffer) return;
  if (!course.input || (!course.is_leaping && region.buffer->bytes > course.input->buffer->bytes)) {
    course.input = &region;
    course.reach = 0;
  }
  if (&region != course.input) return;
  for (const int lane : Lanes{request.lanes})
    course.reach = std::max(course.reach, request.offsets[lane] + request.instruction.memory.bytes);
  if (&request.warp != course.drawer) return;
  course.drawer = nullptr;
  if (!course.is_leaping) {
    course.rounds.back().start = request.offsets[first_lane(request.lanes)];
    return;
  }
  check_ticket_is_whole(request);
  // The ticket was a valid one, since its warp has started to work on it.
  leap(request.warp.block.grid);
}

void TicketLeaper::note_write(const Request& request) {
  if (!device_.ration->grows_evenly || !course_.regions_read.contains(request.region)) return;
  const u32 bytes = request.instruction.memory.bytes;
  const u32 piece = std::min<u32>(bytes, sizeof(u64));
  std::set<CounterWord>& published = course_.rounds.back().published;
  for (const int lane : Lanes{published.size() > kMostRecords ? 0 : request.lanes}) {
    for (u32 at = 0; at < bytes; at += piece)
      published.insert({request.region, request.offsets[lane] + at, piece});
  }
}

void TicketLeaper::begin_leaping(const Grid& grid) {
  Course& course = course_;
  Ration& ration = *device_.ration;
  if (ration.sampled_grids > 0) ration.give_up();
  course.tile_bytes = even_tile_bytes();
  if (course.draws_again) {
    if (course.tile_bytes == 0 || !steering_of(*grid.launch.kernel).draws_work) ration.give_up();
    const TestBuffer& input = *course.input->buffer;
    const u64 rest = input.offset + input.bytes - *course.rounds[kFirstRegular].start;
    course.last_ticket = kFirstRegular + (rest - 1) / course.tile_bytes;
  } else if (course.blocks != course.next_ticket) {
    ration.give_up();
  }
  course.records = even_records();
  course.is_leaping = true;
  ration.sampled_grids = 1;
  ration.sampled_task = grid.task.serial;
  ration.sample_is_final = !course.reads_from_others || !course.records.empty();
}

/// Zero unless each ticket has started further on by the same amount.
u64 TicketLeaper::even_tile_bytes() const {
  const std::vector<Round>& rounds = course_.rounds;
  const u64 first = rounds[kFirstRegular].start.value_or(0);
  const u64 second = rounds[kFirstRegular + 1].start.value_or(0);
  for (u64 later = 0; kFirstRegular + later < rounds.size(); ++later) {
    if (second <= first || rounds[kFirstRegular + later].start != first + later * (second - first))
      return 0;
  }
  return second - first;
}

/// A ticket that has lost its high bits starts just where an early one did, and not at its own
/// tile.
void TicketLeaper::check_ticket_is_whole(const Request& request) const {
  const Course& course = course_;
  if (course.tile_bytes == 0) return;
  const u64 ticket = course.next_ticket - 1;
  const u64 origin = *course.rounds[kFirstRegular].start - kFirstRegular * course.tile_bytes;
  if (!course.input->buffer->holds(origin + ticket * course.tile_bytes, 1)) return;
  const int lane = first_lane(request.lanes);
  for (int bits = kFewestBitsOfTicket; ticket >> bits != 0; ++bits) {
    const u64 cut = ticket & low_bits(bits);
    if (request.offsets[lane] != origin + cut * course.tile_bytes) continue;
    request.warp.fail(
        FindingKind::WrappedIndex, request.thread_lane(lane),
        text("This block has drawn ticket ", ticket, ", but it starts to read at ",
             request.describe(lane), ", which belongs to ticket ", cut, "."),
        "The ticket, or the offset that is made from it, has lost its high bits. Keep the ticket "
        "in an unsigned int, and convert it to std::size_t before multiplying.");
  }
}

/// None unless all that the tickets have published fits the pattern.
std::vector<TicketLeaper::Record> TicketLeaper::even_records() const {
  const std::vector<Round>& rounds = course_.rounds;
  std::vector<Record> records;
  for (const CounterWord& word : rounds[kFirstRegular].published)
    records.push_back({word, 0, word.value(), 0});
  for (u64 later = 1; kFirstRegular + later < rounds.size(); ++later) {
    const std::set<CounterWord>& published = rounds[kFirstRegular + later].published;
    if (published.size() != records.size() || records.size() > kMostRecords) return {};
    auto word = published.begin();
    for (Record& record : records) {
      if (later == 1) {
        record.stride = word->offset - record.first.offset;
        record.growth = word->value() - record.value;
      }
      const CounterWord expected{record.first.region, record.first.offset + later * record.stride,
                                 record.first.bytes};
      const u64 value = (record.value + later * record.growth) & low_bits(8 * expected.bytes);
      if (record.stride == 0 || *word != expected || word->value() != value) return {};
      ++word;
    }
  }
  return records;
}

void TicketLeaper::leap(Grid& grid) {
  Course& course = course_;
  u64 length = course.next_ticket / kPartOfLeap;
  if (course.draws_again) {
    const u64 drawn = course.next_ticket + kLastTickets;
    length = std::min(length, course.last_ticket - std::min(course.last_ticket, drawn));
  } else {
    length = grid.admission().leave_out(length);
  }
  if (length == 0) return;
  course.counter->set(course.counter->value() + length * course.increment);
  course.last_count = course.counter->value();
  course.unpublished.push_back({course.next_ticket, course.next_ticket + length});
  course.next_ticket += length;
}

/// A block waits for this word. If that is a skipped ticket's, its neighbours publish too.
void TicketLeaper::publish_for(const Region& region, u64 offset) {
  std::vector<Tickets>& unpublished = course_.unpublished;
  for (const Record& record : course_.records) {
    const std::optional<u64> ticket = record.ticket_at(region, offset);
    const auto holder = std::ranges::find_if(unpublished, [&](Tickets each) {
      return ticket && *ticket >= each.begin && *ticket < each.end;
    });
    if (holder == unpublished.end()) continue;
    const u64 end = std::min(holder->end, *ticket + kMostPublished);
    const u64 begin = *ticket - std::min(*ticket - holder->begin, kMostPublished);
    const Tickets rest{end, std::exchange(holder->end, begin)};
    unpublished.push_back(rest);
    publish({begin, end});
  }
}

void TicketLeaper::publish(Tickets tickets) {
  for (const Record& record : course_.records) {
    for (u64 ticket = tickets.begin; ticket < tickets.end; ++ticket) {
      const u64 later = ticket - kFirstRegular;
      CounterWord word = record.first;
      word.offset += later * record.stride;
      const bool is_inside = word.region->contains(word.region->base + word.offset, word.bytes) &&
                             !word.region->has_guard_in(word.offset, word.bytes);
      if (!is_inside) device_.ration->give_up();
      word.set(record.value + later * record.growth);
      ++device_.changes;
    }
  }
}

}  // namespace sim
