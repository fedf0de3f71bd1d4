#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/time.h"
#include "core/container/encoding.h"
#include "core/keyspace/census.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

class Keyspace;

// A member that a command is about to look up, and the score that it may then be given.
struct Hint {
  std::string_view key;
  std::string_view member;
  std::optional<double> score;
};

// What a key holds. A subclass has `static constexpr ValueType kType` and a constructor from
// (Keyspace&, ValueId).
//
// Its state is rows. Each table has one mutator, which logs the row and then makes the change;
// commands call the mutators, and so does Apply. The destructor may run on another thread, and must
// leave the keyspace alone.
class Value {
 public:
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  virtual ~Value() = default;

  ValueId id() const { return id_; }
  ValueType type() const { return type_; }
  // Good until any key is renamed or dropped. Empty while the value is staged; see staging.h.
  std::string_view name() const;
  bool staged() const { return name_handle_ == kNoName; }

  virtual size_t size() const = 0;
  virtual size_t bytes() const = 0;
  virtual Encoding encoding() const = 0;

  // Replays a row, checking its form but no business rule. While a checkpoint loads, rows come in
  // any order after the first part of the dump, and an erased row may never have been put.
  virtual absl::Status Apply(const Row& row) = 0;
  virtual void Dump(Dumper& dump) const = 0;

  // Where that member would be looked for. The hint is unchecked input, and may be wrong.
  virtual Ranked::Probe ProbeFor(const Hint& /*hint*/) const { return {}; }
  // A second container in which the member may be looked up, if the value keeps one.
  virtual const Ranked* derived_ranking() const { return nullptr; }
  // As ProbeFor, for a row that is about to be replayed.
  virtual Ranked::Probe ProbeForRow(const Row& /*row*/) const { return {}; }

  // Whether the key should disappear; asked after each command that changed the value.
  virtual bool vacant() const { return size() == 0; }
  // Adds (sign 1) or takes away (sign -1) whatever the census counts besides keys and members.
  virtual void Count(Census& /*census*/, int /*sign*/) const {}

  // When CatchUp is next needed; asked after each change. At that time the key's waiters are woken.
  virtual Deadlines NextDeadlines() const { return {}; }
  // Does a bounded amount of what time has made due, if anything. While the value has a deadline,
  // this also runs before any command sees it.
  virtual void CatchUp() {}
  // Runs before CatchUp when it is the timer that calls, for a value that leaves work to it.
  virtual void OnTimer() {}
  // Whether it has yet to hand on something that was due by `time`. Its expiry waits for that.
  virtual bool OwesWorkDueBy(WallTime /*time*/) const { return false; }
  // Runs as the key is deleted. A queue gives its workers their credit back here. DropAll runs it
  // only for queues that have a steady deadline.
  virtual void OnDrop() {}

  // For restoring a key. The member that a row is about, if it is about one.
  virtual std::optional<std::string_view> MemberOf(const Row& /*row*/) const { return {}; }
  // Removes all of such a member's rows. Returns whether it had any.
  virtual bool ForgetMember(std::string_view /*member*/) { return false; }
  // The most memory that applying the row would set aside for rows still to come.
  virtual size_t BytesReservedBy(const Row& /*row*/) { return 0; }
  // Whether every row that another depends on is there. Apply cannot tell, and an upload is input.
  virtual bool IsConsistent() const { return true; }
  // Runs once a value from the past has been given a name in the present.
  virtual void OnRestored() {}

 protected:
  Value(Keyspace& keyspace, ValueId id, ValueType type)
      : keyspace_(keyspace), id_(id), type_(type) {}

  Keyspace& keyspace() const { return keyspace_; }

  // Call these before making the change, so that the census sees the value as it was.
  void LogPut(Table table, std::string_view key, std::string_view value);
  void LogErase(Table table, std::string_view key);
  // For a change that no row shows, but that may move NextDeadlines. Wakes no waiter.
  void Touch();

  // What Apply returns for a row that it cannot read.
  absl::Status Malformed(const Row& row) const;

 private:
  friend class Keyspace;

  static constexpr uint32_t kNoName = UINT32_MAX;

  Keyspace& keyspace_;
  uint32_t name_handle_ = kNoName;
  uint32_t changes_ = 0;
  // Packed into one word, since a small key's memory is mostly overhead.
  const ValueId id_ : 56;
  const ValueType type_ : 4;
  bool touched_ : 1 = false;  // Out of the census until the keyspace settles.
  bool timed_ : 1 = false;    // Has a timer.
  bool expires_ : 1 = false;
  bool dropped_ : 1 = false;
};

}  // namespace rung
