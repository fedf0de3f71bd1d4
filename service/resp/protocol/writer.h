// Writes replies in RESP2 or RESP3.
//
// Callers say what a reply means, and the writer picks the nearest form that the protocol has. A
// header (Array, Set, Map) must be followed by as many replies as it announced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace rung::service::resp {

enum class Protocol : uint8_t { kResp2 = 2, kResp3 = 3 };

class Writer {
 public:
  // Appends to `out`.
  Writer(std::string& out, Protocol protocol) : out_(out), protocol_(protocol) {}

  bool resp3() const { return protocol_ == Protocol::kResp3; }

  // Line breaks in `text` become spaces, so text from a client cannot forge a second reply.
  void Simple(std::string_view text) { Line('+', text); }
  // `text` begins with the word that clients match on, such as ERR.
  void Error(std::string_view text) { Line('-', text); }

  void Integer(int64_t value) { Number(':', value); }
  void Double(double value);
  void Bulk(std::string_view bytes);
  // Prose that a terminal client should print as it is.
  void Text(std::string_view text);
  void Null() { out_ += resp3() ? "_\r\n" : "$-1\r\n"; }
  void NullArray() { out_ += resp3() ? "_\r\n" : "*-1\r\n"; }

  void Array(size_t size) { Number('*', size); }
  void Set(size_t size) { Number(resp3() ? '~' : '*', size); }
  void Map(size_t pairs) { resp3() ? Number('%', pairs) : Array(2 * pairs); }

 private:
  void Line(char type, std::string_view text);
  void Number(char type, int64_t value);

  std::string& out_;
  Protocol protocol_;
};

}  // namespace rung::service::resp
