// Holds WireReader to one rule on any input: if it says that it has read a message, then Protobuf's
// generated parser accepts the same bytes and finds the same values.
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "rung/v1/leaderboard.pb.h"
#include "service/api/leaderboard/wire_requests.h"

namespace rung::service {
namespace {

using google::protobuf::Arena;
using google::protobuf::UnknownField;

void Require(bool condition) {
  if (!condition) std::abort();
}

template <typename Message>
Message Parsed(std::string_view bytes) {
  Message message;
  Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return message;
}

// Turns the command that `read` gives back into a request, and compares it with Protobuf's.
template <typename Request, typename Command>
void CheckRequest(std::string_view bytes, Command (*read)(WireReader&, Arena&),
                  Request (*rebuild)(const Command&)) {
  Arena arena;
  WireReader in(bytes);
  const Command command = read(in, arena);
  if (!in.done()) return;
  auto parsed = Parsed<Request>(bytes);
  if constexpr (requires { parsed.view(); }) {
    if (parsed.view() == v1::VIEW_UNSPECIFIED) parsed.set_view(v1::VIEW_MEMBERS);
  }
  Require(rebuild(command).SerializeAsString() == parsed.SerializeAsString());
}

template <typename Request>
void SetOptions(ReadOptions options, Request& request) {
  request.set_view(static_cast<v1::View>(static_cast<int>(options.view) + 1));
  request.set_with_times(options.with_times);
}

v1::AddScoreRequest ToScoreRequest(const AddScore& add) {
  v1::AddScoreRequest request;
  request.set_board(std::string(add.board));
  request.set_member(std::string(add.member));
  request.set_score(add.score);
  if (add.mode) request.set_mode(static_cast<v1::ScoreMode>(static_cast<int>(*add.mode) + 1));
  for (const int64_t value : add.tiebreakers) request.add_tiebreakers(value);
  if (add.metadata) request.set_metadata(std::string(*add.metadata));
  request.set_season(std::string(add.season));
  request.set_pool(std::string(add.pool));
  request.set_team(std::string(add.team));
  request.set_passed_limit(add.passed_limit);
  return request;
}

v1::TopNRequest ToTopRequest(const SharedTopN& top) {
  v1::TopNRequest request;
  request.set_board(std::string(top.board));
  request.set_n(static_cast<int32_t>(top.n));
  request.set_page_token(std::string(top.page_token));
  request.set_start_rank(top.start_rank);
  request.set_season(std::string(top.season));
  SetOptions(top.options, request);
  return request;
}

v1::RankRequest ToRankRequest(const RankMember& rank) {
  v1::RankRequest request;
  request.set_board(std::string(rank.board));
  request.set_member(std::string(rank.member));
  request.set_season(std::string(rank.season));
  SetOptions(rank.options, request);
  request.set_as_member(rank.as_member);
  return request;
}

// By field number: a number other than zero in decimal, or the bytes.
using Fields = std::map<uint64_t, std::string>;

// Empty has no fields of its own, so its parser keeps them all as unknown ones.
Fields FieldsByProtobuf(std::string_view bytes) {
  const auto message = Parsed<google::protobuf::Empty>(bytes);
  const auto& unknown = google::protobuf::Empty::GetReflection()->GetUnknownFields(message);
  Fields fields;
  for (int i = 0; i < unknown.field_count(); ++i) {
    const UnknownField& field = unknown.field(i);
    if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
      fields[field.number()] = field.length_delimited();
      continue;
    }
    const bool is_varint = field.type() == UnknownField::TYPE_VARINT;
    const uint64_t number = is_varint ? field.varint() : field.fixed64();
    if (number != 0) fields[field.number()] = std::to_string(number);
  }
  return fields;
}

// Each kind of field, at numbers on both sides of those where a tag grows by a byte.
void CheckFieldNumbers(std::string_view bytes) {
  WireReader in(bytes);
  Fields fields;
  for (const int first : {1, 13, 16, 30, 2046, 262'143}) {
    const uint64_t integer = in.Integer(first);
    const auto real = std::bit_cast<uint64_t>(in.Double(first + 1));
    if (integer != 0) fields[first] = std::to_string(integer);
    if (real != 0) fields[first + 1] = std::to_string(real);
    if (const auto sized = in.Bytes(first + 2)) fields[first + 2] = *sized;
  }
  if (in.done()) Require(fields == FieldsByProtobuf(bytes));
}

// As a batch reads each of its operations, which it then looks up by number.
void CheckAnyMessage(std::string_view bytes) {
  WireReader in(bytes);
  const auto [number, message] = in.AnyMessage();
  if (!in.done() || number == 0 || number > google::protobuf::FieldDescriptor::kMaxNumber) return;
  Require(Fields{{number, std::string(message)}} == FieldsByProtobuf(bytes));
}

}  // namespace
}  // namespace rung::service

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace service = rung::service;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  service::CheckRequest(bytes, service::ReadScore, service::ToScoreRequest);
  service::CheckRequest(bytes, service::ReadTop, service::ToTopRequest);
  service::CheckRequest(bytes, service::ReadRank, service::ToRankRequest);
  service::CheckFieldNumbers(bytes);
  service::CheckAnyMessage(bytes);
  return 0;
}
