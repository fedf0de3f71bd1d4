#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/status/statusor.h"
#include "core/base/status.h"
#include "core/base/time.h"
#include "core/container/encoding.h"
#include "core/container/string_table.h"
#include "core/keyspace/audit_trail.h"
#include "core/keyspace/census.h"
#include "core/keyspace/client_table.h"
#include "core/keyspace/effects.h"
#include "core/keyspace/erasures.h"
#include "core/keyspace/footprint.h"
#include "core/keyspace/memory_limit.h"
#include "core/keyspace/receipts.h"
#include "core/keyspace/result_cache.h"
#include "core/keyspace/root_table.h"
#include "core/keyspace/staging.h"
#include "core/keyspace/timetable.h"
#include "core/keyspace/value.h"

namespace rung {

// Differs whenever a key has changed, within one process. A missing key has the default.
struct Version {
  ValueId id = kRootId;
  uint32_t changes = 0;
  uint32_t clears = 0;

  bool operator==(const Version&) const = default;
};

// Something that a command has done to a whole key, which the audit trail wants to know of. It is
// routine, and so only sampled, if it is a trim or the key is a set or a sorted set.
struct KeyEvent {
  enum Kind : uint8_t {
    kDeleted,
    kRenamed,  // A board.
    kTrimmed,  // A board or a queue was given an expiry, or a sorted-set command removed entries.
  };

  Kind kind;
  std::string key;
  ValueType type;
  size_t size;
};

// Things to be freed outside the engine's lock.
using Garbage = std::vector<std::shared_ptr<void>>;

// The error for a key of another type.
absl::Status WrongType(const Value& value, std::string_view wanted);

// All the state of the engine: values by name and by id, their timers, and request ids.
//
// Deterministic: it is told the time and seeded. A pointer to a value is good until the next
// Settle, even if the value is dropped. Not thread-safe.
class Keyspace {
 public:
  struct Options {
    ZiplistLimits ziplist;
    uint64_t seed = 0;
    Duration request_id_ttl = Receipts::kDefaultLifetime;
    size_t slice_steps = 1024;  // The work in one slice. Tests lower it, to slice small data.
  };

  Keyspace() : Keyspace(Options{}) {}
  explicit Keyspace(const Options& options)
      : ziplist_(options.ziplist),
        slice_steps_(options.slice_steps),
        random_(options.seed),
        receipts_(journal_, options.request_id_ttl),
        clients_(journal_, options.request_id_ttl) {}
  Keyspace(const Keyspace&) = delete;
  Keyspace& operator=(const Keyspace&) = delete;

  const Now& now() const { return now_; }
  void set_now(const Now& now) {
    now_ = now;
    results_.Expire(now.steady);
    tops_.Expire(now.steady);
  }
  // A replica is passive: time changes nothing in it. It has no timers, and only hides expired
  // keys.
  bool passive() const { return passive_; }
  void set_passive(bool passive) { passive_ = passive; }
  std::mt19937_64& random() { return random_; }
  const ZiplistLimits& ziplist_limits() const { return ziplist_; }
  Journal& journal() { return journal_; }
  Receipts& receipts() { return receipts_; }
  ClientTable& clients() { return clients_; }
  // core/board gives these three their meaning.
  RootTable& close_tasks() { return close_tasks_; }
  RootTable& templates() { return templates_; }
  RootTable& bans() { return bans_; }
  AuditTrail& audit_trail() { return audit_trail_; }
  Erasures& erasures() { return erasures_; }
  RootTable& last_backup() { return last_backup_; }
  // Combinations that a client is paging through, and the tops of boards.
  ResultCache& results() { return results_; }
  ResultCache& tops() { return tops_; }
  void ClearCaches() {
    results_.Clear();
    tops_.Clear();
  }
  Census& census() { return census_; }
  // Counts keys that have expired until their timers have run.
  size_t size() const { return names_.size(); }
  size_t expiring() const { return expiries_.size(); }

  // With no limit there is always room. The limit must outlive its use.
  void set_memory_limit(MemoryLimit* limit) { memory_limit_ = limit; }
  // For work that cannot be refused, but can keep less: a timer, or a worker's report.
  bool memory_is_short() const {
    if (kChecksFootprints && footprint_ != nullptr) footprint_->checked_memory = true;
    return memory_limit_ != nullptr && memory_limit_->Reached();
  }
  // For a command that is about to take far more memory than its request did.
  absl::Status CheckMemoryFor(size_t bytes) const {
    return memory_limit_ == nullptr ? absl::OkStatus() : memory_limit_->CheckRoomFor(bytes);
  }

  // For a command whose growth is Growth::kDrains.
  absl::Status CheckOverdraft() const {
    return memory_limit_ == nullptr ? absl::OkStatus() : memory_limit_->CheckOverdraft();
  }

  // A running count of work, in steps of about one lookup, by which a batch is kept short. Each key
  // that a command changes counts as one; a command that looks at many members adds those.
  uint64_t work() const { return work_; }
  void CountWork(size_t steps) { work_ += steps; }
  size_t slice_steps() const { return slice_steps_; }

  // Rises with every change to a row, logged or not.
  uint64_t changes() const { return changes_ + journal_.records(); }
  // While there is a list, events are added to it.
  void set_events(std::vector<KeyEvent>* events) { events_ = events; }
  void NoteEvent(KeyEvent::Kind kind, const Value& value);

  // While there is a footprint, changes to keys are noted in it.
  void set_footprint(Footprint* footprint) { footprint_ = footprint; }
  // While one of these lives, changes are time's work and not the running command's: a timer would
  // make the same ones. They need not lie within what the command declares.
  class TimeWork {
   public:
    explicit TimeWork(Keyspace& keyspace)
        : footprint_(kChecksFootprints ? keyspace.footprint_ : nullptr) {
      if (footprint_ != nullptr) ++footprint_->time_work_depth;
    }
    TimeWork(const TimeWork&) = delete;
    TimeWork& operator=(const TimeWork&) = delete;
    ~TimeWork() {
      if (footprint_ != nullptr) --footprint_->time_work_depth;
    }

   private:
    Footprint* const footprint_;
  };

  // Lookups first apply whatever time has made due for the key. A missing key gives null.
  Value* FindAny(std::string_view name);
  template <typename T>
  absl::StatusOr<T*> Find(std::string_view name) {
    Value* value = FindAny(name);
    if (value != nullptr && value->type() != T::kType) return WrongType(*value, TypeName(T::kType));
    return static_cast<T*>(value);
  }
  // Refuses a key that has kMaxMembersPerKey. FindOrCreate, being for adding members, calls it.
  static absl::Status CheckRoom(const Value& value);
  template <typename T>
  absl::StatusOr<T*> FindOrCreate(std::string_view name) {
    RUNG_ASSIGN_OR_RETURN(T * value, Find<T>(name));
    if (value == nullptr) return &Create<T>(name);
    RUNG_RETURN_IF_ERROR(CheckRoom(*value));
    return value;
  }
  Version VersionOf(std::string_view name);
  // Loads what these lookups will touch into the cache. Changes nothing.
  void Prefetch(std::span<const Hint> hints) const;

  // Create and Rename drop whatever had the name.
  template <typename T>
  T& Create(std::string_view name) {
    return static_cast<T&>(Add(name, std::make_unique<T>(*this, next_id_++)));
  }
  void Rename(Value& value, std::string_view name);
  void Drop(Value& value);
  // Hands every value to the garbage at once, so its cost does not follow the number of keys.
  void DropAll();

  // Rename gives a staged value its name. Null if there is no such type.
  Value* CreateStaged(ValueType type, Staging staging);
  // Null unless it is still staged, for that destination.
  Value* FindStaged(ValueId id, std::string_view destination);
  absl::btree_map<ValueId, Staging>& staged() { return staged_; }
  // As Replay, but the rows are logged, and the keyspace is left to settle.
  absl::Status ApplyRows(std::span<const Effect> effects);

  std::optional<WallTime> ExpiryOf(const Value& value) const;
  void SetExpiry(Value& value, std::optional<WallTime> time);

  // These two give names alone: look each one up afterwards, since its key may have expired.
  // As StringTable::Scan.
  uint64_t ScanNames(uint64_t cursor, MemberVisitor visit) const;
  // The boards or the queues, in order of name, starting with the first that is not below `from`.
  std::vector<std::string> ListNames(ValueType type, std::string_view from, size_t limit) const;

  // Ends a command. Each value that it touched is dropped if vacant, or else counted and given its
  // timers, and each key that changed is reported.
  void Settle();
  // The listener must not call back into the keyspace. After DropAll it hears of kEveryKey alone.
  static constexpr std::string_view kEveryKey{};
  void OnKeyChanged(std::function<void(std::string_view name)> listener) {
    listener_ = std::move(listener);
  }

  // For trouble with a key that no caller would hear of, such as a timer's. The same rule holds.
  using WarningListener = std::function<void(std::string_view message, std::string_view key)>;
  void OnWarning(WarningListener listener) { warning_listener_ = std::move(listener); }
  void Warn(std::string_view message, std::string_view key) const {
    if (warning_listener_) warning_listener_(message, key);
  }

  Deadlines NextDeadlines() const;
  // Runs one timer that is due, and settles. Returns whether there was one. The kinds of timer take
  // turns, so a million expiries or seasons at one instant hold up no task.
  bool RunTimer();

  // Applies effects from the log; see snapshot.h. Fails with DataLoss if they are malformed.
  absl::Status Replay(std::string_view effects);
  // Call before serving, after any time in which workers could not report: no lease then ends
  // until it has run its full length from now(). Costs the same whatever is stored.
  // It also drops the staged values, whose restores have been cut off.
  void Resume();
  SteadyTime resumed_at() const { return resumed_at_; }
  // Drops everything, request ids too, and logs nothing: what a replica does before it reloads.
  void Clear();

  template <typename T>
  void Discard(T large) {
    garbage_.push_back(std::make_shared<T>(std::move(large)));
  }
  Garbage TakeGarbage() { return std::exchange(garbage_, {}); }

 private:
  friend class Snapshot;
  friend class Value;

  // A value as it was before a command touched it.
  struct Touched {
    Value* value;
    Encoding encoding;
    uint32_t changes;
  };

  static bool Listed(ValueType type) {
    return type == ValueType::kBoard || type == ValueType::kQueue;
  }

  bool noting_footprint() const {
    return kChecksFootprints && footprint_ != nullptr && footprint_->time_work_depth == 0;
  }

  Value& Add(std::string_view name, std::unique_ptr<Value> owned);
  void Bind(Value& value, std::string_view name);
  void Unbind(Value& value);
  // Returns false if the value has expired.
  bool CatchUp(Value& value);

  void Log(Value& value, const Row& row);
  void Touch(Value& value);
  void Count(const Value& value, int sign);
  void SetTimers(Value& value, const Deadlines& deadlines);
  bool RunTimerOfKind(int kind);
  void Report(const Value& value) const;
  void SettleTouched();

  // Applies the next few effects, after overlapping their cache misses.
  absl::Status ApplyWindow(ByteReader& in);
  void PrefetchRows(std::span<const Effect> effects) const;
  absl::Status Apply(const Effect& effect);
  absl::Status ApplyToRoot(const Row& row);
  absl::Status ApplyCreation(ValueId id, const Row& row);
  absl::Status ApplyToValue(Value& value, const Row& row);

  const ZiplistLimits ziplist_;
  const size_t slice_steps_;
  std::mt19937_64 random_;
  Now now_;
  SteadyTime resumed_at_ = SteadyTime::min();
  MemoryLimit* memory_limit_ = nullptr;
  Footprint* footprint_ = nullptr;
  bool passive_ = false;
  uint32_t clears_ = 0;
  uint64_t work_ = 0;
  uint64_t changes_ = 0;
  std::vector<KeyEvent>* events_ = nullptr;
  Journal journal_;
  Receipts receipts_;
  ClientTable clients_;
  RootTable close_tasks_{journal_, kCloseTaskTable};
  RootTable templates_{journal_, kTemplateTable};
  RootTable bans_{journal_, kBanTable};
  RootTable last_backup_{journal_, kLastBackupTable};
  AuditTrail audit_trail_{journal_};
  Erasures erasures_{journal_};
  ResultCache results_{128 << 20};
  ResultCache tops_{8 << 20};
  Census census_;

  ValueId next_id_ = kRootId + 1;
  absl::btree_map<ValueId, std::unique_ptr<Value>> values_;
  StringTable<Value*> names_;
  absl::btree_set<std::pair<ValueType, std::string>> listed_;
  absl::btree_map<ValueId, Staging> staged_;

  Timetable<WallTime> expiries_;
  std::array<Timers, kValueTypeCount> timers_;
  int next_timer_kind_ = 0;

  std::vector<Touched> touched_;
  std::vector<std::unique_ptr<Value>> dropped_;
  Garbage garbage_;
  std::function<void(std::string_view)> listener_;
  WarningListener warning_listener_;
};

}  // namespace rung
