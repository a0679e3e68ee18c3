// Takes a grid whose blocks draw tickets to the end of a problem that is too large to run whole.
//
// Such blocks get the first items of work, whichever of them run. So once the first tickets have
// shown a regular pattern, the counter is moved on as if other blocks had drawn from it, further
// each time, up to the last tickets. The blocks must run one after another for that.
#pragma once

#include <set>
#include <unordered_set>

#include "sim/machine/observer.hpp"
#include "sim/observers/counter_word.hpp"

namespace sim {

class TicketLeaper : public Observer {
 public:
  explicit TicketLeaper(Device& device) : device_(device) {}

  /// Whether a block began with a draw before any was left out. A run without leaps tells too.
  bool has_seen_tickets() const { return has_seen_tickets_; }
  /// Whether blocks that draw tickets read what those with earlier ones publish.
  bool looks_back() const { return course_.counter && course_.reads_from_others; }

  void block_started(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

 private:
  /// What happened between one draw and the next.
  struct Round {
    std::optional<u64> start;  ///< Where the drawing warp first read the input.
    std::set<CounterWord> published;
  };

  /// A word that each ticket publishes. Its place and its value grow evenly with the ticket.
  struct Record {
    CounterWord first;  ///< That of the ticket kFirstRegular.
    u64 stride, value, growth;

    /// Whose word that is, if it is one of these.
    std::optional<u64> ticket_at(const Region& region, u64 offset) const;
  };

  struct Tickets {
    u64 begin = 0, end = 0;
  };

  /// What is known of the grid that is running.
  struct Course {
    u64 task = 0;  ///< By serial number.
    u64 first_step = 0, blocks = 0;
    std::optional<CounterWord> counter;
    u64 last_count = 0, increment = 0;
    u64 next_ticket = 0;  ///< Tickets are numbered by draws, whatever each adds to the counter.
    bool draws_again = false;
    bool reads_from_others = false;
    const Region* input = nullptr;  ///< The largest of the test's buffers that it reads.
    u64 reach = 0;
    std::unordered_set<const Region*> regions_read;
    std::vector<Round> rounds;

    const Warp* drawer = nullptr;  ///< Of the latest ticket, until it reads the input.

    bool is_leaping = false;
    u64 tile_bytes = 0;   ///< By which each ticket starts further on in the input, if that is even.
    u64 last_ticket = 0;  ///< Of blocks that draw again and again.
    std::vector<Record> records;
    std::vector<Tickets> unpublished;  ///< They were skipped, and nobody has waited for them yet.
    std::unordered_set<u64> polled;
  };

  void note_draw(const Request& request, bool begins_block);
  void note_read(const Request& request);
  void note_write(const Request& request);
  void begin_leaping(const Grid& grid);
  u64 even_tile_bytes() const;
  std::vector<Record> even_records() const;
  void check_ticket_is_whole(const Request& request) const;
  void leap(Grid& grid);
  void publish_for(const Region& region, u64 offset);
  void publish(Tickets tickets);

  Device& device_;
  std::vector<bool> has_accessed_;  ///< Global memory, by Block::slot.
  bool has_seen_tickets_ = false;
  Course course_;
};

}  // namespace sim
