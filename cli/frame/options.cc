#include "cli/frame/options.h"

#include "absl/strings/str_format.h"
#include "cli/text/failure.h"
#include "cli/text/unicode.h"

namespace rung::cli {
namespace {

std::string ComplainUnlessUtf8(const std::string& text) {
  return Utf8PrefixLength(text) == text.size() ? "" : absl::StrFormat("\"%s\" is not UTF-8", text);
}

}  // namespace

CLI::Option* AddParsed(CLI::App& command, const std::string& name, const std::string& type_name,
                       const std::string& help, std::function<void(const std::string&)> take) {
  const auto take_each = [name, take = std::move(take)](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const Failure& failure) {
      throw CLI::ValidationError(name, failure.what());
    }
    return true;
  };
  return command.add_option(name, CLI::callback_t(take_each), help)
      ->type_name(type_name)
      ->check(ComplainUnlessUtf8);
}

CLI::Option* AddName(CLI::App& command, const std::string& name, std::string& target,
                     const std::string& help) {
  return AddText(command, name, target, help)->required();
}

CLI::Option* AddText(CLI::App& command, const std::string& name, std::string& target,
                     const std::string& help) {
  return command.add_option(name, target, help)->check(ComplainUnlessUtf8);
}

CLI::Option* AddNames(CLI::App& command, const std::string& name, std::vector<std::string>& target,
                      const std::string& help) {
  // Declared the usual way, a list would have CLI11 read the name "[a,b]" as the names a and b.
  constexpr int kAny = CLI::detail::expected_max_vector_size;
  return AddParsed(command, name, "TEXT", help,
                   [&target](const std::string& text) { target.push_back(text); })
      ->expected(kAny, kAny)
      ->take_all();
}

CLI::Option* AddCount(CLI::App& command, const std::string& name, int32_t& target,
                      const std::string& help) {
  const auto take = [&target](const std::string& text) { target = ParseCount(text); };
  return AddParsed(command, name, "N", help, take)
      ->default_str(target == 0 ? "" : std::to_string(target));
}

CLI::Option* AddDuration(CLI::App& command, const std::string& name,
                         std::optional<google::protobuf::Duration>& target,
                         const std::string& help) {
  return AddParsed(command, name, "DURATION", help,
                   [&target](const std::string& text) { target = ParseDuration(text); });
}

CLI::Option* AddTime(CLI::App& command, const std::string& name,
                     std::optional<google::protobuf::Timestamp>& target, const std::string& help) {
  return AddParsed(command, name, "TIME", help,
                   [&target](const std::string& text) { target = ParseTime(text); });
}

}  // namespace rung::cli
