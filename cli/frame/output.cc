#include "cli/frame/output.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>

#include "cli/text/failure.h"
#include "cli/text/json.h"
#include "cli/text/unicode.h"

namespace rung::cli {

void Output::Show(const google::protobuf::Message& data, const Table& table) const {
  WriteRaw(json_ ? ToJson(data) + '\n' : table.Render());
}

void Output::Show(const google::protobuf::Message& data, std::string_view line) const {
  WriteRaw((json_ ? ToJson(data) : Printable(line)) + '\n');
}

void Output::Remark(std::string_view line) const {
  if (!json_) std::cerr << Printable(line) + '\n';
}

void Output::Warn(std::string_view line) { std::cerr << "rung: " + Printable(line) + '\n'; }

bool Output::OnTerminal() { return isatty(STDOUT_FILENO) == 1; }

void Output::WriteRaw(std::string_view bytes) {
  if (!(std::cout << bytes << std::flush)) {
    throw Failure(std::string("cannot write the output: ") + std::strerror(errno));
  }
}

}  // namespace rung::cli
