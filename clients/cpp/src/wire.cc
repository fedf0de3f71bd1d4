#include "clients/cpp/src/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "clients/cpp/src/status.h"
#include "rung/client.h"

namespace rung::client_internal {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr uint32_t BytesTag(int field) {
  return WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
}

void AppendFieldHeader(std::string& message, int field, size_t size) {
  uint8_t header[10];
  uint8_t* end = CodedOutputStream::WriteVarint32ToArray(BytesTag(field), header);
  end = CodedOutputStream::WriteVarint32ToArray(size, end);
  message.append(reinterpret_cast<const char*>(header), end - header);
}

// Reads the fields of one message in place.
class FieldReader {
 public:
  explicit FieldReader(std::string_view message)
      : message_(message),
        input_(reinterpret_cast<const uint8_t*>(message.data()), static_cast<int>(message.size())) {
  }

  // False at the end, or where the message is malformed.
  bool Next() {
    start_ = input_.CurrentPosition();
    tag_ = input_.ReadTag();
    if (tag_ != BytesTag(WireFormatLite::GetTagFieldNumber(tag_))) {
      value_ = {};
      return tag_ != 0 && WireFormatLite::SkipField(&input_, tag_);
    }
    int size = 0;
    if (!input_.ReadVarintSizeAsInt(&size)) return false;
    value_ = message_.substr(input_.CurrentPosition(), size);
    return input_.Skip(size);
  }

  bool Holds(int field) const { return tag_ == BytesTag(field); }
  std::string_view value() const { return value_; }
  std::string_view whole_field() const {
    return message_.substr(start_, input_.CurrentPosition() - start_);
  }
  bool reached_end() const { return start_ == message_.size(); }

 private:
  std::string_view message_;
  CodedInputStream input_;
  size_t start_ = 0;
  uint32_t tag_ = 0;
  std::string_view value_;
};

absl::StatusOr<std::string_view> ReadResult(std::string_view result) {
  FieldReader reader(result);
  if (!reader.Next()) return absl::InternalError("the server sent an empty result");
  if (!reader.Holds(v1::Result::kErrorFieldNumber)) return reader.value();
  v1::Error error;
  const absl::Status parsed = Parse(reader.value(), error);
  return parsed.ok() ? FromReply(error) : parsed;
}

}  // namespace

void AppendField(std::string& message, int field, std::string_view value) {
  AppendFieldHeader(message, field, value.size());
  message += value;
}

void AppendOperation(std::string& batch, int operation_field, std::string_view request) {
  const size_t size = CodedOutputStream::VarintSize32(BytesTag(operation_field)) +
                      CodedOutputStream::VarintSize32(request.size()) + request.size();
  AppendFieldHeader(batch, v1::PipelineRequest::kOperationsFieldNumber, size);
  AppendField(batch, operation_field, request);
}

void AppendNumber(std::string& batch, const std::string& client_id, uint64_t sequence) {
  v1::PipelineRequest number;
  number.set_client_id(client_id);
  number.set_sequence(sequence);
  number.set_answered_below(sequence);  // Only one batch is ever in flight.
  number.AppendToString(&batch);
}

BatchReply ReadBatchReply(std::string_view bytes) {
  BatchReply reply;
  std::string other_fields;
  FieldReader reader(bytes);
  while (reader.Next()) {
    if (reader.Holds(v1::PipelineResponse::kResultsFieldNumber)) {
      reply.results.push_back(ReadResult(reader.value()));
    } else {
      other_fields += reader.whole_field();
    }
  }
  v1::PipelineResponse rest;
  if (!reader.reached_end() || !rest.ParseFromString(other_fields)) {
    return {.refusal = absl::InternalError("the server's reply to a batch is malformed")};
  }
  if (rest.has_error()) reply.refusal = FromReply(rest.error());
  reply.sequence = rest.sequence();
  return reply;
}

}  // namespace rung::client_internal
